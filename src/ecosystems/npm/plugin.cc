#include "ecosystems/npm/plugin.h"

#include <algorithm>

#include "core/json_reader.h"
#include "core/limits.h"
#include "core/npm/traits.h"
#include "core/tree_path.h"
#include "ecosystems/npm/archive.h"
#include "ecosystems/npm/installers.h"
#include "ecosystems/npm/locking.h"
#include "ecosystems/npm/own_scripts.h"
#include "ecosystems/npm/part.h"
#include "ecosystems/npm/public_files.h"
#include "ecosystems/npm/settings.h"
#include "ecosystems/npm/vet.h"
#include "pipeline/code_reading.h"
#include "resolver/npm/lockfiles/declarations.h"
#include "resolver/npm/lockfiles/project.h"
#include "resolver/npm/workspace.h"

namespace tidegate::npm {
namespace {

/// Publishing rewrites a package.json's version and ranges, so what counts is a script or a
/// dependency that the repository's does not have. Any script counts, as one can run another.
Result<bool> ManifestAddsToInstall(const Content& own, const ArchiveFacts& holds,
                                   const Content& theirs) {
  constexpr auto kFields = std::to_array<std::string_view>(
      {"scripts", "dependencies", "optionalDependencies", "peerDependencies"});
  if (theirs.size() > limits::kManifestBytes) return true;
  const auto ours = ParseJsonExcerpt(TRY(own.ReadAll()), kFields);
  const auto source = ParseJsonExcerpt(TRY(theirs.ReadAll()), kFields);
  if (!ours || !source) return true;
  for (const auto& [name, command] : (*ours)["scripts"].Members()) {
    if (!holds.scripts.empty() && (*source)["scripts"][name].String() != command.String()) {
      return true;
    }
  }
  const Manifest declared = Manifest::FromJson(source->root());
  return std::ranges::any_of(holds.dependencies, [&](const auto& dependency) {
    const auto known = declared.dependencies.find(dependency.first);
    if (known == declared.dependencies.end()) return true;
    const Result<Spec> spec = Spec::Parse(dependency.second);
    const bool only_names_versions = spec && spec->IsFromRegistry() && spec->alias_of.empty();
    return !only_names_versions && dependency.second != known->second.spec;
  });
}

class NpmPlugin : public Plugin {
 public:
  NpmPlugin() : Plugin(kEcosystem) {}

  std::optional<Release> ReadSpec(const Admission& admission, const std::string& spec,
                                  Report& report) const override {
    const std::optional<PackageSpec> read =
        PackageSpec::Read(NamedSpec::Split(spec), admission, report);
    return read ? std::optional(read->Pinned()) : std::nullopt;
  }

  Part MakeUp(ProjectWork& work, const Specs& specs) const override {
    return MakeUpPart(work, ReadAll(work, specs));
  }

  Status VetSpecs(ProjectWork& work, const Specs& specs) const override {
    return npm::VetSpecs(work, ReadAll(work, specs));
  }

  Result<std::optional<InspectedArchive>> Inspect(Context& context, const ClearedName& name,
                                                  const std::string& spec, Spool& spool,
                                                  std::optional<Candidate>& chosen,
                                                  Report& report) const override {
    const Spec versions = TRY(Spec::Parse(NamedSpec::Split(spec).spec));
    const KnownRelease known =
        TRY(ChooseRelease(context, name, versions, Target(), Freshness::kCurrent));
    chosen = known.candidate;
    const Judged<ReadableRelease> readable = context.admission.ClearForReview(known.candidate);
    report.Add(chosen->release, known.explanation);
    report.Add(chosen->release, readable.findings);
    if (!readable) return std::nullopt;

    const OpenedPackage opened = TRY(OpenPackage(context, *readable, known.facts, {}, spool));
    InspectedArchive archive{
        .release = *readable,
        .facts = DescribeContent(context, *readable, known.facts, opened.holds),
        .files = ContentsOf(opened.archive),
        .manifest = "package.json"};
    archive.other_origins = [](const std::string& path) {
      return BaseName(path) == ".npmignore" ? std::vector{JoinPath(ParentOf(path), ".gitignore")}
                                            : std::vector<std::string>();
    };
    archive.manifest_adds =
        std::bind_front(ManifestAddsToInstall, archive.files.at("package.json"), opened.holds);
    return archive;
  }

  bool ReadsCode() const override { return true; }

  Result<std::optional<ContentFacts>> Read(Context& context, const ReadableRelease& release,
                                           std::uint64_t /*most_bytes*/) const override {
    const KnownRelease known = TRY(ReadRelease(context, release, kAnyAge));
    if (auto stored = TRY(RecallArchive(context.facts, release.candidate().archive)))
      return DescribeContent(context, release, known.facts, *std::move(stored));
    std::vector<Pin> pins;
    if (const auto judged = Integrity::Parse(release.candidate().archive))
      pins.push_back({known.facts.integrity ? "the registry" : "the lockfile", *judged});
    Spool spool(context.store.staging());
    OpenedPackage opened = TRY(OpenPackage(context, release, known.facts, std::move(pins), spool));
    return DescribeContent(context, release, known.facts, std::move(opened.holds));
  }

  /// Its lockfiles are told by their content, so a copy may have any name.
  bool Reads(std::string_view /*file_name*/) const override { return true; }

  Status ReadSettings(const ProjectLocation& location, ProjectSettings& settings) const override {
    return npm::ReadSettings(location, settings);
  }

  Part Load(ProjectWork& work, const ProjectLocation& location,
            const tidegate::PackageSource& source) const override {
    return LoadPart(work, location, source);
  }

  Result<bool> VetNames(ProjectWork& work, const ProjectLocation& location) const override {
    if (!HasProject(location)) return false;
    TRY(npm::VetNames(work.context, location, work.report));
    return true;
  }

  Result<bool> Lock(ProjectWork& work, const ProjectLocation& location, const LockRequest& request,
                    bool /*is_alone*/, ProjectEdits& edits) const override {
    if (!HasProject(location)) return false;
    TRY(PlanPackageLock(work, location.files,
                        {request.update_all, request.update, request.fill_hashes}, edits));
    return true;
  }

  Status Add(ProjectWork& work, const ProjectFiles& files, const Specs& specs,
             const AddRequest& request, ProjectEdits& edits) const override {
    const std::vector<PackageSpec> added = ReadAll(work, specs);
    return added.empty() ? Ok{} : PlanAddition(work, files, added, request.section, edits);
  }

  std::vector<std::string> NamingFiles(const ProjectLocation& location,
                                       const Selection& /*selection*/) const override {
    if (!HasProject(location)) return {};
    const Result<std::string> lockfile =
        LockfileNamed(location).empty() ? FindLockfile(location.files) : location.file;
    return {lockfile ? *lockfile : "", "package.json"};
  }

  /// What is wrong with them is for the server to say.
  bool ReadForServer(const ProjectLocation& location, const Selection& /*selection*/,
                     FileTexts& /*sent*/) const override {
    if (!HasProject(location)) return false;
    const ProjectFiles& files = location.files;
    std::ignore = LoadWorkspace(files);
    // With no lockfile, only these say what pnpm's members are, and what is in a catalog.
    for (const LockFormat format : {LockFormat::kPnpm, LockFormat::kYarnBerry})
      std::ignore = Declarations::Load(files, format);
    for (const char* name : {".nvmrc", ".node-version", ".tool-versions"})
      std::ignore = files.read(name, limits::kMiB);
    ProjectSettings settings;
    std::ignore = npm::ReadSettings(location, settings);
    std::ignore = files.read("binding.gyp", limits::kManifestBytes);
    if (const Result<Project> project = Project::Load(files, LockfileNamed(location)))
      std::ignore = OwnSteps::Of(location, project->tree);
    return true;
  }

  Result<std::optional<std::string>> PublicText(const std::string& path,
                                                const std::string& bytes) const override {
    return npm::PublicText(path, bytes);
  }

  Result<std::string> PrepareRunInput(const ProjectFiles& files, FileTree& copy) const override {
    const Project project = TRY(Project::Load(files, ""));
    for (const auto& [path, entry] : project.tree.entries) {
      if (entry.kind != LockEntry::Kind::kProject || path.empty()) continue;
      for (const auto& [name, target] : entry.manifest.bins) {
        const FileTree* file = copy.Find(JoinPath(path, target));
        if (!file || !file->is_file()) continue;
        copy.Put(JoinPath(path, target), FileTree::File(file->content(), 0755));
      }
    }
    return project.tree.Fingerprint().ToString();
  }

  Result<std::vector<std::string>> MissingVersions(
      Context& context, const ClearedName& name,
      const std::vector<std::string>& versions) const override {
    const Upstream registry = TRY(context.UpstreamFor(name));
    const Packument packument =
        TRY(RegistryClient(context.http, context.listings()).Refresh(registry, name.package()));
    std::vector<std::string> missing = versions;
    std::erase_if(missing,
                  [&](const auto& version) { return packument.Find(version).has_value(); });
    return missing;
  }

  Timestamp PublicationTime(Context& context, const ClearedName& name,
                            const std::string& version) const override {
    const Result<Packument> packument = ReadPackument(context, name, kAnyAge);
    const std::optional<Packument::Entry> entry =
        packument ? packument->Find(version) : std::nullopt;
    if (!entry) return 0;
    const Result<ReleaseFacts> facts = FactsOf(*entry);
    return facts ? facts->published.value_or(0) : 0;
  }

  Status VetInstall(ProjectWork& work, const tidegate::PackageSource& source, const Specs& specs,
                    const PackageManager& installer) const override {
    return CheckInstaller(work, source, specs, installer);
  }

  /// npx runs a package's only command, or else the one that is named after it.
  std::string CommandOf(Context& context, const std::string& spec,
                        const Report& report) const override {
    const std::string name = NamedSpec::Split(spec).name;
    const Result<PackageId> package = PackageId::Parse(kEcosystem, name);
    for (const auto& [subject, row] : report.rows()) {
      if (!package || subject.name != name) continue;
      const auto known = context.Kept<Choices>().releases.Find({*package, subject.version});
      if (!known) continue;
      const auto& bins = known->facts.manifest.bins;
      return bins.size() == 1 ? bins.begin()->first : name.substr(name.rfind('/') + 1);
    }
    return "";
  }

 private:
  static std::vector<PackageSpec> ReadAll(ProjectWork& work, const Specs& specs) {
    return PackageSpec::ReadAll(specs, work.context.admission, work.report);
  }
};

}  // namespace

std::unique_ptr<const Plugin> MakePlugin() {
  return std::make_unique<NpmPlugin>();
}

}  // namespace tidegate::npm
