#include "ecosystems/npm/part.h"

#include "core/limits.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "ecosystems/npm/entry_check.h"
#include "ecosystems/npm/installation.h"
#include "ecosystems/npm/installed_modules.h"
#include "ecosystems/npm/manager.h"
#include "ecosystems/npm/node_version.h"
#include "ecosystems/npm/own_files.h"
#include "ecosystems/npm/preparation.h"
#include "ecosystems/npm/public_files.h"
#include "ecosystems/npm/resolution.h"
#include "ecosystems/npm/scripts.h"
#include "ecosystems/npm/tool_check.h"
#include "ecosystems/pypi/public_files.h"
#include "resolver/npm/dependency_paths.h"
#include "resolver/npm/lockfiles/project.h"
#include "resolver/npm/selection.h"
#include "resolver/public_text.h"
#include "runtime/load/loading.h"

namespace tidegate::npm {
namespace {

/// A copy of a lockfile, such as one from before a change, is not held against the package.json
/// that happens to lie beside it. Nothing for any other file.
Result<std::optional<Project>> LoadLockfileCopy(const ProjectLocation& location) {
  const Result<std::string> own = FindLockfile(location.files);
  if (LockfileNamed(location).empty() || !own || *own == location.file) return std::nullopt;
  const std::optional<std::string> text =
      TRY(location.files.read(location.file, limits::kProjectFileBytes).As(Code::kBadInput));
  Result<Project> alone =
      Project::Load(ProjectFiles::None().With(location.file, text.value_or("")), location.file);
  if (!alone || !alone->tree.disagreements.empty()) return std::nullopt;
  return *std::move(alone);
}

class Part : public ProjectPart {
 public:
  explicit Part(ProjectWork& work) : work_(work), spool_(work.context.store.staging()) {}

  Status Load(const ProjectLocation& location, const tidegate::PackageSource& asked) {
    has_source_ = !asked.is_confined && !work_.folder.empty();
    if (asked.may_be_copy) {
      if (std::optional<Project> copy = TRY(LoadLockfileCopy(location)))
        return Take(*std::move(copy));
    }
    source_ = Keeping(location.files, files);
    location_ = location;
    Result<Project> project = Project::Load(source_, LockfileNamed(location));
    if (!project.FailedWith(Code::kNotFound)) {
      is_pinned = true;
      return Take(TRY(std::move(project).As(Code::kBadInput)));
    }
    if (work_.runtime.pin_use == PinUse::kFrozen)
      return MissingPin("package.json has no lockfile", "tidegate lock");
    work_.report.Note(
        "The project has no lockfile, so it was resolved just now; `tidegate lock` pins it.");
    options_ = {.legacy_peer_deps = work_.settings.legacy_peer_deps};
    return Ok{};
  }

  void MakeUp(std::vector<PackageSpec> specs) {
    specs_ = std::move(specs);
    std::tie(source_, options_) = MakeUpProject(specs_);
    options_.legacy_peer_deps = work_.settings.legacy_peer_deps;
    if (options_.legacy_peer_deps) source_ = source_.With(".npmrc", "legacy-peer-deps=true\n");
    source_ = Keeping(source_, files);
  }

  Result<bool> Resolve() override {
    if (!project_ && !TRY(ResolveAfresh())) return false;
    TRY(ChooseNode(work_, source_, tree()));
    if (location_) own_steps_ = TRY(OwnSteps::Of(*location_, tree()).As(Code::kBadInput));
    own_steps_.NoteScripts(work_.report);
    return true;
  }

  Status Vet() override {
    TRY(CheckNodeFits(work_, source_, tree()));
    CheckAllThatToolInstalls(work_.context, *project_, work_.runtime.target, work_.omit,
                             work_.report);
    return Ok{};
  }

  Result<std::vector<AdmittedArchive>> Admit(const Target& target) override {
    target_ = target;
    fingerprint_ = tree().Fingerprint().ToString();
    Fetch();
    std::vector<const Manifest*> manifests;
    for (const auto& [path, package] : installation_.modules.packages())
      manifests.push_back(&package.description.manifest);
    TRY(CheckNodeFits(work_, source_, manifests));
    AddDependencyPaths(tree(), work_.report);
    return std::move(installation_.admitted);
  }

  Result<Installed> Install(const AdmittedSet& admitted, trust::Draft& graph) override {
    Context& context = work_.context;
    OwnFiles own(work_, source_, has_source_, spool_, installation_);
    TRY(own.AddCopies());
    Installed installed{
        .skipped_scripts = SkippedScripts(context, installation_, !work_.may_run_code),
        .lock_fingerprint = fingerprint_};
    for (std::string& release :
         UnpreparedRepositories(context, admitted, tree(), installation_, !work_.may_run_code)) {
      if (std::ranges::count(installed.skipped_scripts, release) == 0)
        installed.skipped_scripts.push_back(std::move(release));
    }
    if (work_.may_run_code) {
      NoteForbiddenScripts(context, installation_);
      const auto reselect = [&](const PathSet& failed) {
        return SelectEntries(tree(), target_, work_.omit, failed);
      };
      const ScriptPhase phase{context, work_.toolchain(), admitted, tree(), target_, reselect};
      PrepareRepositories(phase, installation_, work_.report);
      if (!Blocks(work_.report.verdict())) RunInstallScripts(phase, installation_, work_.report);
    }
    if (!Blocks(work_.report.verdict())) {
      TRY(LoadReleases(context, work_.toolchain(), admitted,
                       InstalledModules(context, installation_, work_.toolchain().layout()),
                       work_.may_run_code, work_.report));
    }
    AddDependencyPaths(tree(), work_.report);
    if (Blocks(work_.report.verdict())) return installed;
    TRY(own.BuildAddons(own_steps_.folders, admitted, target_));
    if (own.HasReadSource()) is_pinned = false;
    for (const auto& [path, package] : installation_.packages)
      installed.packages.push_back(package);
    if (BorrowsHashes(tree())) installed.borrowed_hashes = HashesToPin(tree());
    AddToGraph(tree(), installation_, {}, graph);
    InstalledFiles& layers = installed.layers.emplace_back();
    layers.packages = installation_.modules.Paths();
    layers.files = TRY(std::move(installation_.modules).TakeLayer());
    return installed;
  }

  Result<std::vector<Candidate>> Draw(const Target& target, trust::Draft& graph) override {
    target_ = target;
    CheckedTree checked = Fetch();
    AddToGraph(tree(), installation_, checked.selected, graph);
    return std::move(checked.candidates);
  }

  Result<std::vector<ManagerOffer>> OfferManagers(const Target& target,
                                                  const ManagerPins& pins) override {
    const auto text = files.find(lockfile.filename());
    return npm::OfferManagers(work_, source_, tree().format,
                              text == files.end() ? std::string_view() : text->second, target,
                              pins);
  }

  Status AddToRecipe(FileTexts& kept, std::vector<Member>& /*members*/) override {
    for (const auto& [path, text] : files) {
      std::optional<std::string> own = TRY(PublicText(path, text));
      kept[path] = own ? *std::move(own) : TRY(PublicParts(path, text));
    }
    for (const std::string file : {".npmrc", ".yarnrc", ".yarnrc.yml"}) {
      const std::optional<std::string> text = TRY(source_.read(file, limits::kManifestBytes));
      const Result<std::optional<std::string>> own = PublicText(file, text.value_or(""));
      if (text && own && !(*own)->empty()) kept[file] = **own;
    }
    return Ok{};
  }

  std::vector<Presence> Explain(std::string_view spec) override {
    constexpr std::array kKinds = {"regular", "optional", "peer", "optional peer", "dev"};
    const NamedSpec named = NamedSpec::Split(spec);
    std::vector<Presence> copies;
    for (const Explanation& each : ExplainPresence(tree(), named.name, named.spec)) {
      const Manifest& manifest = each.entry->manifest;
      Presence& copy = copies.emplace_back(
          Presence{SubjectOf(*each.entry),
                   std::string(each.path),
                   {},
                   fmt::format("{}@{} at {}", manifest.name, manifest.version, each.path),
                   "no package.json depends on it"});
      for (const auto& [via, dependency] : each.reasons) {
        copy.reasons.push_back({via, WithoutSecrets(dependency.spec),
                                kKinds.at(static_cast<std::size_t>(dependency.kind))});
      }
    }
    return copies;
  }

  std::vector<Release> Pinned() const override {
    std::vector<Release> pinned;
    for (const auto& [path, entry] : project_->tree.entries) {
      const Result<PackageId> package = PackageId::Parse(kEcosystem, entry.manifest.name);
      if (entry.kind == LockEntry::Kind::kRegistry && package &&
          !work_.context.Kept<Choices>().listings.Find(*package))
        pinned.push_back({*package, entry.manifest.version});
    }
    return pinned;
  }

 private:
  LockTree& tree() { return project_->tree; }

  Result<bool> ResolveAfresh() {
    TRY(ChooseNode(work_, source_));
    options_.target = work_.runtime.target;
    Result<std::optional<ResolvedProject>> resolved =
        ResolveProject(work_.context, source_, options_, work_.report);
    if (!resolved || !*resolved) {
      ReportNames(work_.context.admission, specs_, work_.report);
      return TRY(std::move(resolved)).has_value();
    }
    files["package-lock.json"] = std::move((*resolved)->lockfile);
    TRY(Take(std::move((*resolved)->project)));
    return true;
  }

  Status Take(Project project) {
    project_ = std::move(project);
    lockfile = project_->lockfile;
    if (const auto root = tree().entries.find(""); root != tree().entries.end())
      name = root->second.manifest.name;
    return Ok{};
  }

  CheckedTree Fetch() {
    CheckedTree checked = CheckTree(work_.context, tree(), target_, work_.omit, work_.report);
    installation_ = FetchAndLayOut(work_.context, tree(), checked, work_.report);
    return checked;
  }

  ProjectWork& work_;
  /// What is resolved if there is no lockfile.
  ProjectFiles source_ = ProjectFiles::None();
  /// Whether the project's whole folder is at hand, and not only its manifests.
  bool has_source_ = false;
  /// Nothing for specs, and for a copy of a lockfile.
  std::optional<ProjectLocation> location_;
  OwnSteps own_steps_;
  ResolveOptions options_;
  std::vector<PackageSpec> specs_;

  std::optional<Project> project_;
  Target target_;
  std::string fingerprint_;
  Spool spool_;
  Installation installation_;
};

}  // namespace

bool HasProject(const ProjectLocation& location) {
  if (!location.file.empty()) return StandsFor(location, kEcosystem);
  const auto manifest = location.files.read("package.json", limits::kManifestBytes);
  return !manifest || manifest->has_value() ||
         !FindLockfile(location.files).FailedWith(Code::kNotFound);
}

std::string LockfileNamed(const ProjectLocation& location) {
  return location.file == "package.json" ? "" : location.file;
}

Plugin::Part LoadPart(ProjectWork& work, const ProjectLocation& location,
                      const tidegate::PackageSource& source) {
  if (!HasProject(location)) return nullptr;
  auto part = std::make_unique<Part>(work);
  TRY(part->Load(location, source));
  return part;
}

Plugin::Part MakeUpPart(ProjectWork& work, std::vector<PackageSpec> specs) {
  if (specs.empty()) return nullptr;
  TRY(CheckNoneIsRepeated(specs));
  auto part = std::make_unique<Part>(work);
  part->MakeUp(std::move(specs));
  return part;
}

}  // namespace tidegate::npm
