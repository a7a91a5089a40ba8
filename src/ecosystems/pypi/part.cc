#include "ecosystems/pypi/part.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "core/limits.h"
#include "core/parallel_fetch.h"
#include "core/pypi/traits.h"
#include "core/toml.h"
#include "ecosystems/pypi/archive.h"
#include "ecosystems/pypi/bytecode.h"
#include "ecosystems/pypi/installed_wheels.h"
#include "ecosystems/pypi/manager.h"
#include "ecosystems/pypi/own_builds.h"
#include "ecosystems/pypi/project_check.h"
#include "ecosystems/pypi/python_version.h"
#include "ecosystems/pypi/source_check.h"
#include "ecosystems/pypi/tool_check.h"
#include "ecosystems/pypi/wheels.h"
#include "imagebuild/pypi/venv.h"
#include "pipeline/code_reading.h"
#include "resolver/pypi/pylock_writer.h"
#include "resolver/pypi/test_needs.h"
#include "runtime/load/loading.h"

namespace tidegate::pypi {
namespace {

/// In a recipe, the names of the members whose builds it cannot repeat, as it has no source.
constexpr const char* kBuiltMembersFile = "built-members";

Status CheckPythonIsPinned(const PythonProject& project, const Toolchain& toolchain) {
  if (project.has_group_files) {
    return Error(Code::kBadInput, "the build is frozen, but no lockfile covers a file in --group")
        .Hint("move its requirements into a dependency group, and lock the project");
  }
  if (!project.locked) {
    if (RootsOf(project).requirements.empty() && project.foreign.empty()) return Ok{};
    return MissingPin(project.manifest + " has no hashes and no lockfile", "tidegate lock");
  }
  for (const LockedPackage& package : *project.locked) {
    const auto is_in_own_lock = [&](const std::string& filename) {
      const Result<std::optional<Integrity>> hash = toolchain.LockedHashOf(filename);
      return hash && hash->has_value();
    };
    if (!package.hashes.empty() || std::ranges::any_of(package.filenames, is_in_own_lock)) continue;
    return MissingPin(fmt::format("{} has no hash for {:.200}", project.lockfile, package.name),
                      "tidegate lock");
  }
  return Ok{};
}

std::string RequirementLines(const std::vector<Requirement>& requirements) {
  std::string lines;
  for (const Requirement& requirement : requirements)
    lines += fmt::format("  {},\n", TomlString(requirement.ToString()));
  return lines;
}

Status WriteRecipe(Context& context, const PythonProject& project, const PackageSet& set,
                   const Target& target, FileTexts& files) {
  std::string roots = RequirementLines(RootsOf(project).requirements);
  Pylock lock{.target = target};
  for (const auto& [id, package] : set) {
    const IndexedRelease& indexed = package.indexed;
    if (const std::optional<PinnedSource>& source = indexed.candidate.source) {
      lock.packages.push_back({.release = indexed.release(), .source = source});
      roots += fmt::format("  {},\n", TomlString(id.name() + " @ " + RequirementUrlOf(*source)));
      continue;
    }
    const Hash hash = TRY(Sha256Of(context, package.admitted.value(), indexed));
    const Url index = TRY(context.RegistryUrlOf(id));
    lock.packages.push_back(
        {indexed.release(),
         {{indexed.file->filename, indexed.file->url.ForLockfile(index), hash}}});
    // A lockfile with no manifest does not say which of its packages were asked for.
    if (project.needs.empty()) roots += fmt::format("  {},\n", TomlString(id.name()));
  }
  files["pyproject.toml"] = fmt::format(
      "[project]\nname = \"tidegate-image\"\nversion = \"0\"\ndependencies = [\n{}]\n\n"
      "[tool.uv]\npackage = false\nconstraint-dependencies = [\n{}]\noverride-dependencies = "
      "[\n{}]\n",
      roots, RequirementLines(project.constraints), RequirementLines(project.overrides));
  files["pylock.toml"] = WritePylock(lock);
  return Ok{};
}

/// A requirement also leads to a package that is in the draft but not in `set`. With no roots, each
/// package that no other needs counts as direct.
void AddToGraph(const PackageSet& set, Roots roots, const Target& target, trust::Draft& draft) {
  std::map<std::string, trust::Package*> by_name;
  for (auto& [subject, package] : draft.packages()) {
    if (subject.ecosystem == kEcosystem) by_name[subject.name] = &package;
  }
  std::map<std::string, const trust::Package*> by_release;
  const bool guesses_roots = roots.requirements.empty();
  for (const auto& [id, member] : set) {
    trust::Package& package = draft.Add(member.indexed.release());
    if (!member.indexed.pins.empty())
      package.integrity = member.indexed.pins.front().integrity.ToString();
    package.is_direct = guesses_roots;
    by_name[id.name()] = &package;
    by_release[Extended({}, member.indexed.release().ToString()).back()] = &package;
    if (guesses_roots) roots.requirements.push_back({.package = id});
  }
  for (const Demand& demand : FollowRequirements(set, roots, target)) {
    const auto found = by_name.find(demand.requirement.package.name());
    if (found == by_name.end()) continue;
    trust::Package& to = *found->second;
    if (demand.via.empty()) {
      to.is_direct = true;
      continue;
    }
    const trust::Package& from = *by_release.at(demand.via.back());
    draft.Link(from, to);
    if (guesses_roots && &from != &to) to.is_direct = false;
  }
}

class Part : public ProjectPart {
 public:
  Part(ProjectWork& project_work, PythonProject project, PackageSource source,
       ProjectLocation location = {ProjectFiles::None()})
      : project_work_(project_work),
        project_(std::move(project)),
        source_(std::move(source)),
        location_(std::move(location)) {
    project_work.toolchain().RequirePython();
    lockfile =
        project_work.folder / (project_.lockfile.empty() ? "pylock.toml" : project_.lockfile);
    is_pinned = project_.locked && project_.ignored.empty() &&
                std::ranges::none_of(project_.builds, ReadsMoreThanManifests);
  }

  Status Vet() override {
    Work& work = Start(project_work_.runtime.target);
    if (std::ranges::any_of(project_.builds, &OwnBuild::is_essential) &&
        !TRY(BuildsFor(work).LearnNeeds(project_))) {
      return Ok{};
    }
    TRY(CheckAllThatToolInstalls(work, project_, source_));
    return Ok{};
  }

  Result<std::vector<AdmittedArchive>> Admit(const Target& target) override {
    Work& work = Start(target);
    std::vector<AdmittedArchive> none;
    OwnBuilds builds = BuildsFor(work);
    if (!TRY(builds.LearnNeeds(project_))) return none;
    if (source_.pin_use == PinUse::kFrozen) TRY(CheckPythonIsPinned(project_, work.toolchain));
    set_ = CheckProject(work, project_, source_.selection);
    const std::vector<BuiltMember> built = TRY(std::move(builds).Finish(project_));
    if (Blocks(work.report.verdict()) || !BuildSources(work, set_)) return none;
    NoteBuiltMembers(built);
    NoteNeedsOfTests(work);

    unpacked_ = TRY(UnpackAll(work, set_, project_.members, built));
    return unpacked_ ? AdmitWheels(work, set_, unpacked_->contents) : none;
  }

  Result<Installed> Install(const AdmittedSet& admitted, trust::Draft& graph) override {
    Work& work = work_.value();
    const bool has_bytecode = project_work_.settings.bytecode;
    Installed installed{.commands_folder = std::string(kGuestVenvPath),
                        .variables = {std::string(kGuestVenv)}};
    for (const auto& [id, package] : set_) {
      installed.packages.push_back(
          {package.indexed.release(), package.indexed.pins.front().integrity.ToString()});
      if (const IndexedRelease& indexed = package.indexed;
          indexed.candidate.registry && indexed.candidate.registry->is_pinned_on_first_use) {
        work.toolchain.PinHashOf(indexed.file->filename, indexed.pins.front().integrity);
      }
    }
    AddToGraph(set_, RootsOf(project_), work.target, graph);
    TRY(LoadReleases(work.context, work.toolchain, admitted,
                     InstalledWheels(work, set_, RootsOf(project_), unpacked_.value().wheels),
                     project_work_.may_run_code, work.report));
    if (Blocks(work.report.verdict())) return installed;

    if (has_bytecode) installed.layers.push_back({TRY(StandardLibraryBytecode(work, admitted))});
    UnpackedSet& unpacked = unpacked_.value();
    if (has_bytecode) TRY(AddBytecode(work, admitted, unpacked));
    // So that the sandbox's user owns it even if no other layer says so.
    unpacked.layer.MakeDirectory("app");
    installed.layers.push_back(
        {.files = std::move(unpacked.layer), .packages = std::move(unpacked.packages)});
    return installed;
  }

  /// Each archive is read by itself, so that one that is blocked, or has to be built, hides no
  /// other.
  Result<std::vector<Candidate>> Draw(const Target& target, trust::Draft& graph) override {
    Work& work = Start(target);
    set_ = CheckProject(work, project_, source_.selection);
    if (std::ranges::any_of(project_.builds, &OwnBuild::computes_needs))
      work.report.Note("This lacks the requirements that only the project's build computes.");
    AddRefused(work.report, graph);
    AddToGraph(set_, RootsOf(project_), target, graph);

    std::vector<Candidate> candidates;
    std::vector<const Package*> admitted;
    for (const auto& [id, package] : set_) {
      candidates.push_back(package.indexed.candidate);
      if (package.admitted) admitted.push_back(&package);
    }
    std::mutex mutex;
    StepCounter counter(work.context.progress, "Reading Python packages", admitted.size());
    ParallelFetch(admitted.size(), kFetchThreads, [&](std::size_t i) {
      const Result<std::vector<Finding>> findings = Read(*admitted[i]);
      counter.Tick();
      const std::scoped_lock lock(mutex);
      work.report.Add(
          admitted[i]->indexed.release(),
          findings ? *findings : std::vector{work.context.admission.Explain(findings.error())});
    });
    return candidates;
  }

  Result<std::vector<ManagerOffer>> OfferManagers(const Target& target,
                                                  const ManagerPins& pins) override {
    return pypi::OfferManagers(project_work_, files, project_.lockfile, target, pins);
  }

  Status AddToRecipe(FileTexts& kept, std::vector<Member>& members) override {
    members = project_.members;
    if (!built_names_.empty()) kept[kBuiltMembersFile] = built_names_;
    return WriteRecipe(work_.value().context, project_, set_, work_.value().target, kept);
  }

  std::vector<Presence> Explain(std::string_view spec) override {
    const Result<PackageId> package = PackageId::Parse(kEcosystem, spec);
    if (!package) return {};
    Work& work = Start(project_work_.runtime.target);
    set_ = CheckProject(work, project_, {});
    if (!set_.contains(*package)) return {};
    const Release& release = set_.at(*package).indexed.release();
    Presence presence{release, "/opt/venv", {}, release.ToString(), "only the lockfile names it"};
    for (const Demand& demand : FollowRequirements(set_, RootsOf(project_), work.target)) {
      if (demand.requirement.package == *package)
        presence.reasons.push_back({demand.via, demand.requirement.ToString()});
    }
    return {presence};
  }

  std::vector<Release> Pinned() const override {
    std::vector<Release> pinned;
    for (const LockedPackage& locked : project_.locked.value_or(std::vector<LockedPackage>())) {
      const Result<PackageId> package = PackageId::Parse(kEcosystem, locked.name);
      if (package && (!work_ || work_->catalog.SubstituteFor(*package) == nullptr))
        pinned.push_back({*package, locked.version});
    }
    return pinned;
  }

  bool IsCutShortBy(const Subject& refused) const override {
    // What has no name, such as another index, could bring in anything.
    return !project_.locked || !PackageId::Parse(kEcosystem, refused.name);
  }

 private:
  Work& Start(const Target& target) {
    Work& work = work_.emplace(project_work_, target);
    work.limits = project_.limits;
    OpenSources(work, project_);
    return work;
  }

  OwnBuilds BuildsFor(Work& work) const {
    return {work, location_, source_.selection,
            !source_.is_confined && !project_work_.folder.empty()};
  }

  void NoteBuiltMembers(const std::vector<BuiltMember>& built) {
    std::vector<std::string> names;
    names.reserve(built.size());
    for (const BuiltMember& each : built) names.push_back(each.wheel.release().package.name());
    built_names_ = Join(names, ", ");
    if (source_.members.empty()) return;
    const auto earlier = location_.files.read(kBuiltMembersFile, limits::kManifestBytes);
    if (!earlier || !*earlier) return;
    built_names_ = **earlier;
    project_work_.report.Note(fmt::format(
        "Warning: an extended image lacks what the build of {:.300} made. To keep that, add the "
        "packages to the project and build it.",
        built_names_));
  }

  /// Whoever has chosen parts knows what there is.
  void NoteNeedsOfTests(Work& work) const {
    const Selection& chosen = source_.selection;
    if (chosen.omit_dev || !chosen.groups.empty() || !chosen.extras.empty() ||
        !chosen.packages.empty() || project_.manifest.empty() || !location_.file.empty()) {
      return;
    }
    std::set<PackageId> present = RootsOf(project_).first_party;
    for (const auto& [id, package] : set_) present.insert(id);
    if (const auto part = FindNeedsOfTests(location_.files, present, work.target)) {
      work.report.Note(fmt::format(
          "The image lacks {}, which the tests may need. `tidegate run . {} -- COMMAND` in the "
          "project's folder adds that, and `build` takes the same option.",
          FirstFew(part->lacking), part->option));
    }
  }

  Result<std::vector<Finding>> Read(const Package& package) {
    Work& work = work_.value();
    const IndexedRelease& indexed = package.indexed;
    const AdmittedRelease& admitted = package.admitted.value();
    std::optional<ArchiveFacts> stored =
        TRY(RecallArchive(work.context.facts, indexed.pins.front().integrity.ToString()));
    ArchiveFacts holds =
        stored ? *std::move(stored)
               : TRY(OpenIndexFile(work.context, admitted, *indexed.file, indexed.pins, work.spool))
                     .holds;
    return work.context.admission.Learn(
        admitted, TRY(DescribeContent(work.context, admitted, *indexed.file, std::move(holds))));
  }

  ProjectWork& project_work_;
  PythonProject project_;
  const PackageSource source_;
  const ProjectLocation location_;
  std::string built_names_;
  /// Holds the listings that `set_` points into.
  std::optional<Work> work_;
  PackageSet set_;
  std::optional<UnpackedSet> unpacked_;
};

}  // namespace

Plugin::Part LoadPart(ProjectWork& work, const ProjectLocation& location,
                      const PackageSource& source) {
  FileTexts files;
  std::optional<PythonProject> project = TRY(
      LoadForItsPython(work, {Keeping(location.files, files), location.file}, source.selection));
  if (!project) return nullptr;
  std::ranges::copy(project->ignored, std::back_inserter(work.settings.ignored));
  std::ranges::copy(source.members, std::back_inserter(project->members));
  CheckSources(work.context, *project, work.report);
  if (source.pin_use == PinUse::kFrozen) TRY(CheckPythonIsPinned(*project, work.toolchain()));
  auto part = std::make_unique<Part>(work, *std::move(project), source, location);
  part->files = std::move(files);
  return part;
}

Plugin::Part MakeUpPart(ProjectWork& work, std::vector<Requirement> requirements) {
  if (requirements.empty()) return nullptr;
  TRY(ChoosePython(work, requirements));
  return std::make_unique<Part>(
      work, PythonProject{.needs = {{.requirements = std::move(requirements)}}}, PackageSource());
}

}  // namespace tidegate::pypi
