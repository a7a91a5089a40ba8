#include "ecosystems/pypi/python_version.h"

#include <algorithm>

#include "core/parallel_fetch.h"
#include "core/pypi/traits.h"
#include "ecosystems/pypi/catalog.h"
#include "ecosystems/pypi/project_check.h"

namespace tidegate::pypi {
namespace {

/// Those whose versions are bounded. For the rest, a resolver finds a release that suits.
std::map<PackageId, SpecifierSet> BoundedPackages(const PythonProject& project,
                                                  const Target& target) {
  std::map<PackageId, SpecifierSet> bounded;
  for (const LockedPackage& locked : project.locked.value_or(std::vector<LockedPackage>())) {
    const Result<PackageId> package = PackageId::Parse(kEcosystem, locked.name);
    const std::optional<SpecifierSet> exact = SpecifierSet::Parse("==" + locked.version);
    if (package && exact) bounded.emplace(*package, *exact);
  }
  const MarkerEnvironment environment = MarkerEnvironment::Of(target);
  const Roots roots = RootsOf(project);
  for (const Requirement& root : roots.requirements) {
    if (!root.specifier.ToString().empty() && root.marker.Holds(environment) &&
        !roots.first_party.contains(root.package))
      bounded.emplace(root.package, root.specifier);
  }
  return bounded;
}

struct Misfit {
  std::string text;
  bool can_be_compiled = false;
};

/// Why the release that would be installed does not suit the chooser's Python; empty if it does,
/// or if it has no wheel for any.
Misfit ObjectionOf(const PackageId& package, const SpecifierSet& specifier, const Releases& listing,
                   const FileChooser& chooser, const Target& target) {
  const auto is_binary = [](const FileRecord& file) {
    return file.filename.ends_with(".whl") && Contains(file.filename, "linux");
  };
  const bool is_exact = specifier.ExactVersion().has_value();
  std::string objection;
  for (const IndexRelease& release : listing) {
    if (!specifier.Includes(release.version())) continue;
    if (!is_exact && release.version().IsPrerelease()) continue;
    const std::string name = fmt::format("{} {}", package.name(), release.version().ToString());
    const std::string obstacle = chooser.OfferOf(release).obstacle;
    if (obstacle.empty()) {
      if (!release.FindFile(is_binary) || IsWheel(*chooser.Installable(release).front())) return {};
      return {fmt::format("{} has no wheel for Python {}", name,
                          kPython.SeriesOf(target.python_version)),
              true};
    }
    if (objection.empty()) objection = fmt::format("{} {}", name, obstacle);
  }
  return {objection};
}

/// Reads the project, and looks at its packages' files, once for each version that is tried.
class PythonTrials {
 public:
  using Loader = std::function<Result<std::optional<PythonProject>>(const Target&)>;

  PythonTrials(ProjectWork& work, Loader load)
      : work_(work), load_(std::move(load)), catalog_(work.context, work.runtime.target) {}

  Result<std::optional<PythonProject>> Choose() && {
    ProjectRuntime& runtime = work_.runtime;
    const Result<std::optional<PythonProject>>& first = Load(runtime.target.python_version);
    if (!first || !*first) return first;
    if (runtime.layout.python.empty())
      return BaseLacks(*runtime.base, "CPython 3.8 or later", "python:3.13-slim");

    VersionNeeds needs{
        .named = (*first)->named_python,
        .named_reason = (*first)->named_python_reason,
        .of_project = [this](const std::string& version) { return Mismatch(version); },
        .is_binding = true};
    // Where the version is fixed, no listing is read twice for the sake of a warning.
    if (runtime.IsFree(kPython) || (*first)->python_mismatch) {
      needs.of_packages = [this](const std::string& version) { return Misfits(version, false); };
      needs.of_binaries = [this](const std::string& version) { return Misfits(version, true); };
    }
    TRY(runtime.Choose(work_.context, kPython, needs, work_.report));
    TRY(runtime.Check(work_.context, kPython, needs, work_.report));
    return std::move(Load(runtime.target.python_version));
  }

 private:
  Target TargetWith(const std::string& version) const {
    Target target = work_.runtime.target;
    target.python_version = version;
    return target;
  }

  Result<std::optional<PythonProject>>& Load(const std::string& version) {
    if (!projects_.contains(version)) projects_.emplace(version, load_(TargetWith(version)));
    return projects_.at(version);
  }

  std::string Mismatch(const std::string& version) {
    const Result<std::optional<PythonProject>>& project = Load(version);
    return project ? project->value().python_mismatch.value_or("") : project.error().message();
  }

  std::vector<std::string> Misfits(const std::string& version, bool can_be_compiled) {
    if (!misfits_.contains(version)) misfits_.emplace(version, FindMisfits(version));
    std::vector<std::string> texts;
    for (const Misfit& misfit : misfits_.at(version)) {
      if (!misfit.text.empty() && misfit.can_be_compiled == can_be_compiled)
        texts.push_back(misfit.text);
    }
    return texts;
  }

  /// A package that is refused or missing is left for the check of the project to report.
  std::vector<Misfit> FindMisfits(const std::string& version) {
    const Target target = TargetWith(version);
    const FileChooser chooser(target);
    const auto bounded = BoundedPackages(Load(version)->value(), target);
    const std::vector<std::pair<PackageId, SpecifierSet>> packages(bounded.begin(), bounded.end());
    std::vector<Misfit> misfits(packages.size());
    ParallelFetch(packages.size(), kFetchThreads, [&](std::size_t i) {
      const auto& [package, specifier] = packages[i];
      if (const Result<Releases>& listing = catalog_.List(package))
        misfits[i] = ObjectionOf(package, specifier, *listing, chooser, target);
    });
    return misfits;
  }

  ProjectWork& work_;
  Loader load_;
  Catalog catalog_;
  std::map<std::string, Result<std::optional<PythonProject>>> projects_;
  std::map<std::string, std::vector<Misfit>> misfits_;
};

}  // namespace

Result<std::optional<PythonProject>> LoadForItsPython(ProjectWork& work,
                                                      const ProjectLocation& location,
                                                      const Selection& selection) {
  ProjectLocation read = location;
  if (work.runtime.IsAsked(kPython))
    read.files = read.files.With(".python-version", "").With(".tool-versions", "");
  const auto load = [&](const Target& target) { return LoadProject(read, selection, target); };
  return PythonTrials(work, load).Choose();
}

Status ChoosePython(ProjectWork& work, const std::vector<Requirement>& requirements) {
  const auto make_up = [&](const Target& /*target*/) -> Result<std::optional<PythonProject>> {
    return PythonProject{.needs = {{.requirements = requirements}}};
  };
  TRY(PythonTrials(work, make_up).Choose());
  return Ok{};
}

}  // namespace tidegate::pypi
