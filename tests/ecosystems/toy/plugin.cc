#include "ecosystems/toy/plugin.h"

#include <deque>
#include <set>

#include "core/limits.h"
#include "core/text.h"
#include "verifier/verified_archive.h"

namespace tidegate::toy {
namespace {

constexpr EcosystemTraits kTraits{.name = "toy", .title = "Toy", .purl_type = "toy"};
constexpr Ecosystem kEcosystem(kTraits);

Result<std::string> Download(Context& context, const ClearedName& name, std::string_view ending) {
  const Upstream registry = TRY(context.UpstreamFor(name));
  const Url url = registry.url.Below(name.package().name() + std::string(ending));
  return TRY(context.http.Get(registry, {.url = url, .max_bytes = limits::kMiB})).body;
}

Result<Dependant> Describe(Context& context, const ClearedName& name) {
  const JsonDocument record = TRY(JsonDocument::Parse(TRY(Download(context, name, ""))));
  const Release release{name.package(), record["version"].Text()};
  Dependant described{{.release = release,
                       .integrity = record["hash"].Text(),
                       .registry = TRY(context.RecallFacts(release, record["published"].Integer())),
                       .archive = record["hash"].Text()}};
  described.candidate.registry->license = record["license"].Text();
  for (const std::string& need : record["needs"].Strings())
    described.dependencies.push_back(TRY(PackageId::Parse(kEcosystem, need)));
  return described;
}

class Part : public ProjectPart {
 public:
  Part(ProjectWork& work, std::vector<PackageId> wanted)
      : work_(work), wanted_(std::move(wanted)) {}

  Status Vet() override {
    Context& context = work_.context;
    std::set<PackageId> seen;
    for (std::deque pending(wanted_.begin(), wanted_.end()); !pending.empty();
         pending.pop_front()) {
      const Release asked{pending.front()};
      if (!seen.insert(asked.package).second) continue;
      const Judged<ClearedName> cleared = context.admission.Clear(asked);
      if (!cleared) {
        work_.report.Add(asked, cleared.findings);
      } else if (Result<Dependant> described = Describe(context, *cleared)) {
        std::ranges::copy(described->dependencies, std::back_inserter(pending));
        packages_.push_back(*std::move(described));
      } else {
        ReportFailure(context.admission, asked, described.error(), cleared.findings, work_.report);
      }
    }
    releases_ = context.admission.AdmitTogether(packages_, work_.report);
    return Ok{};
  }

  Result<std::vector<AdmittedArchive>> Admit(const Target& /*target*/) override {
    TRY(Vet());
    std::vector<AdmittedArchive> archives;
    for (const auto& [release, admitted] : releases_) {
      const Admission& admission = work_.context.admission;
      const Result<ContentFacts> facts = Open(admitted);
      const Judged<AdmittedArchive> archive =
          facts ? admission.AdmitArchive(admitted, *facts)
                : Judged<AdmittedArchive>{{admission.Explain(facts.error())}};
      work_.report.Add(release, archive.findings);
      if (archive) archives.push_back(*archive);
    }
    return archives;
  }

  Result<Installed> Install(const AdmittedSet& /*admitted*/, trust::Draft& graph) override {
    Installed installed{.commands_folder = "/opt/toys"};
    FileTree& tree = installed.layers.emplace_back().files;
    for (const auto& [release, admitted] : releases_) {
      tree.Put("opt/toys/" + release.package.name(), FileTree::File(Content(texts_.at(release))));
      installed.packages.push_back({release, admitted.candidate().archive});
    }
    AddTo(graph);
    return installed;
  }

  Result<std::vector<Candidate>> Draw(const Target& target, trust::Draft& graph) override {
    TRY(Admit(target));
    AddTo(graph);
    std::vector<Candidate> candidates;
    std::ranges::transform(packages_, std::back_inserter(candidates), &Dependant::candidate);
    return candidates;
  }

 private:
  Result<ContentFacts> Open(const AdmittedRelease& release) {
    const std::string& hash = release.candidate().archive;
    const std::optional<Integrity> pin = Integrity::Parse(hash);
    if (!pin) return Error(Code::kIntegrity, "the registry gives no hash");
    std::string bytes = TRY(Download(work_.context, release, ".toy"));
    texts_[release.release()] =
        TRY(VerifiedArchive::Verify({{"the registry", *pin}}, std::move(bytes))).bytes();
    return ContentFacts{
        .archive = hash, .how = "open", .holds = {.commands = {release.package().name()}}};
  }

  void AddTo(trust::Draft& graph) const {
    std::map<PackageId, trust::Package*> nodes;
    for (const Dependant& package : packages_) {
      const Release& release = package.candidate.release;
      trust::Package& node = *(nodes[release.package] = &graph.Add(release));
      node.integrity = package.candidate.archive;
      node.is_direct = std::ranges::count(wanted_, release.package) > 0;
    }
    for (const Dependant& package : packages_) {
      for (const PackageId& need : package.dependencies) {
        if (nodes.contains(need))
          graph.Link(*nodes.at(package.candidate.release.package), *nodes.at(need));
      }
    }
  }

  ProjectWork& work_;
  const std::vector<PackageId> wanted_;
  std::vector<Dependant> packages_;
  std::map<Release, AdmittedRelease> releases_;
  std::map<Release, std::string> texts_;
};

class ToyPlugin : public Plugin {
 public:
  ToyPlugin() : Plugin(kEcosystem) {}

  std::optional<Release> ReadSpec(const Admission& admission, const std::string& spec,
                                  Report& report) const override {
    const Judged<PackageId> package = admission.ParseName(kEcosystem, spec);
    if (package) return Release{*package};
    report.Add({kEcosystem, spec}, package.findings);
    return std::nullopt;
  }

  Part MakeUp(ProjectWork& work, const Specs& specs) const override {
    std::vector<PackageId> wanted;
    for (const std::string& spec : specs) {
      if (const auto release = ReadSpec(work.context.admission, spec, work.report))
        wanted.push_back(release->package);
    }
    if (wanted.empty()) return nullptr;
    return std::make_unique<toy::Part>(work, std::move(wanted));
  }

  bool Reads(std::string_view file_name) const override { return file_name == "toys.txt"; }

  Part Load(ProjectWork& work, const ProjectLocation& location,
            const PackageSource& /*source*/) const override {
    const std::optional<std::string> text = TRY(location.files.read("toys.txt", limits::kMiB));
    if (!text || !StandsFor(location, kEcosystem)) return nullptr;
    const std::vector<std::string_view> names = Words(*text);
    return MakeUp(work, {names.begin(), names.end()});
  }
};

}  // namespace

std::unique_ptr<const Plugin> MakePlugin() {
  return std::make_unique<ToyPlugin>();
}

}  // namespace tidegate::toy
