#include "ecosystems/plugin.h"

#include <algorithm>
#include <ranges>

#include "core/purl.h"
#include "core/secrets.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

std::vector<std::unique_ptr<const Plugin>>& Table() {
  static std::vector<std::unique_ptr<const Plugin>> plugins;
  return plugins;
}

Error Unsupported(std::string_view command, Ecosystem ecosystem) {
  return Error(Code::kBadInput, "`tidegate {}` does not work on {} packages", command,
               ecosystem.traits().title)
      .Hint("use that ecosystem's own tool, then run `tidegate vet`");
}

std::optional<Ecosystem> EcosystemOfSpec(std::string_view text) {
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(Cut(text, ":").first);
  return Contains(text, ":") && ecosystem && PluginFor(*ecosystem) != nullptr ? ecosystem
                                                                              : std::nullopt;
}

Result<std::string> FromPurl(std::string_view text) {
  const Purl purl =
      TRY(Purl::Parse(text).Hint(fmt::format("write it like pkg:{}/%40scope/name@1.0.0",
                                             Plugins().front()->ecosystem.traits().purl_type)));
  std::vector<std::string_view> titles;
  for (const auto& plugin : Plugins()) {
    const EcosystemTraits& traits = plugin->ecosystem.traits();
    titles.push_back(traits.title);
    if (traits.purl_type != purl.type) continue;
    return fmt::format("{}:{}{}{}", traits.name, JoinPath(purl.name_space, purl.name),
                       purl.version.empty() ? "" : traits.exact_sign, purl.version);
  }
  return Error(Code::kBadInput, "'pkg:{}' is neither {}", purl.type, Join(titles, " nor "));
}

}  // namespace

Status Plugin::VetSpecs(ProjectWork& work, const Specs& specs) const {
  const std::unique_ptr<ProjectPart> part = TRY(MakeUp(work, specs));
  return part && TRY(part->Resolve()) ? part->Vet() : Ok{};
}

Result<std::optional<InspectedArchive>> Plugin::Inspect(
    Context& /*context*/, const ClearedName& /*name*/, const std::string& /*spec*/,
    Spool& /*spool*/, std::optional<Candidate>& /*chosen*/, Report& /*report*/) const {
  return Unsupported("inspect", ecosystem);
}

Result<bool> Plugin::VetNames(ProjectWork& work, const ProjectLocation& location) const {
  const std::unique_ptr<ProjectPart> part = TRY(Load(work, location, {}));
  if (!part) return false;
  for (const Release& release : part->Pinned())
    work.report.Add(release, work.context.admission.Admit({release}).findings);
  return true;
}

Result<bool> Plugin::Lock(ProjectWork& work, const ProjectLocation& location,
                          const LockRequest& /*request*/, bool /*is_alone*/,
                          ProjectEdits& /*edits*/) const {
  if (TRY(Load(work, location, {}))) return Unsupported("lock", ecosystem);
  return false;
}

Status Plugin::Add(ProjectWork& /*work*/, const ProjectFiles& /*files*/, const Specs& /*specs*/,
                   const AddRequest& /*request*/, ProjectEdits& /*edits*/) const {
  return Unsupported("add", ecosystem);
}

Status Plugin::VetInstall(ProjectWork& /*work*/, const PackageSource& /*source*/,
                          const Specs& /*specs*/, const PackageManager& /*installer*/) const {
  return Unsupported("hook", ecosystem);
}

void AddPlugin(std::unique_ptr<const Plugin> plugin) {
  RegisterEcosystem(plugin->ecosystem);
  Table().push_back(std::move(plugin));
}

const std::vector<std::unique_ptr<const Plugin>>& Plugins() {
  return Table();
}

const Plugin* PluginFor(Ecosystem ecosystem) {
  for (const auto& plugin : Plugins()) {
    if (plugin->ecosystem == ecosystem) return plugin.get();
  }
  return nullptr;
}

bool StandsFor(const ProjectLocation& location, Ecosystem ecosystem) {
  if (location.file.empty()) return true;
  for (const auto& plugin : std::views::reverse(Plugins())) {
    if (plugin->Reads(location.file)) return plugin->ecosystem == ecosystem;
  }
  return false;
}

bool LooksLikeSpec(std::string_view text) {
  return EcosystemOfSpec(text) || text.starts_with("pkg:");
}

Result<std::map<Ecosystem, Plugin::Specs>> SplitSpecs(const std::vector<std::string>& texts) {
  std::map<Ecosystem, Plugin::Specs> specs;
  for (const std::string& given : texts) {
    const std::string text = given.starts_with("pkg:") ? TRY(FromPurl(given)) : given;
    const std::optional<Ecosystem> ecosystem = EcosystemOfSpec(text);
    if (!ecosystem) {
      return Error(Code::kBadInput, "'{:.250}' names no ecosystem", WithoutSecrets(text))
          .Hint("write it like " + ExampleSpecs());
    }
    specs[*ecosystem].push_back(WithoutSecrets(Trim(Cut(text, ":").second)));
  }
  return specs;
}

Finding MalformedSpec(const Admission& admission, const PackageId& package, const Error& error) {
  return admission.Raise(package, "", Rule::kInvalidName, error.message(),
                         "write it like " + ExampleSpecs());
}

void ReportFailure(const Admission& admission, const Release& release, const Error& error,
                   const std::vector<Finding>& about_name, Report& report) {
  report.Add(release, {admission.Explain(error)});
  report.Add(release, about_name);
}

void AddScripts(const std::vector<ArchiveFacts::Script>& listed, trust::Package& package) {
  for (const auto& [event, command] : listed) {
    const trust::Script script{event,
                               command.empty() ? "(the registry does not say what)" : command};
    if (std::ranges::count(package.scripts, script) == 0) package.scripts.push_back(script);
  }
}

void AddArchiveFacts(const ArchiveFacts& facts, trust::Package& package) {
  package.is_examined = true;
  package.description = facts.description;
  package.license = facts.license;
  AddScripts(facts.scripts, package);
  package.binaries.clear();
  for (const ArchiveFacts::Executable& each : facts.executables) {
    package.binaries.push_back({each.path, each.kind});
  }
  if (!facts.declared_people.empty()) {
    package.people = {trust::People::Source::kArchive, facts.declared_people};
  }
}

void AddRefused(const Report& report, trust::Draft& graph) {
  for (const auto& [subject, row] : report.rows()) {
    if (Blocks(row.verdict())) graph.Add(subject).is_runtime = subject.ecosystem.traits().is_system;
  }
}

}  // namespace tidegate
