#include "ecosystems/pypi/installers.h"

#include <algorithm>

#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/toml.h"
#include "ecosystems/pypi/archive.h"
#include "ecosystems/pypi/needs.h"
#include "ecosystems/pypi/project_check.h"
#include "ecosystems/pypi/python_version.h"
#include "ecosystems/pypi/source_build.h"
#include "ecosystems/pypi/tool_check.h"

namespace tidegate::pypi {
namespace {

Status AppendParsed(const std::vector<std::string>& texts, std::vector<Requirement>& into) {
  for (const std::string& text : texts) into.push_back(TRY(Requirement::Parse(text)));
  return Ok{};
}

bool NamesPackage(const std::vector<std::string>& names, const PackageId& package) {
  return std::ranges::count(names, package.name(), pypi::NormalizeName) > 0;
}

/// A requirement's name and its clauses, in any order.
using Wish = std::pair<std::string, std::set<std::string>>;

Wish WishOf(std::string_view name, const SpecifierSet& specifier) {
  const std::string text = specifier.ToString();
  const std::vector<std::string_view> clauses = Words(text, ",");
  return {pypi::NormalizeName(name), {clauses.begin(), clauses.end()}};
}

void CollectWishes(JsonView value, std::set<Wish>& wishes) {
  if (value["name"].String()) {
    const bool is_own = value["editable"] || value["virtual"] || value["directory"];
    const auto specifier = SpecifierSet::Parse(value["specifier"].Text());
    if (specifier && !is_own) wishes.insert(WishOf(value["name"].Text(), *specifier));
    return;
  }
  for (const JsonView item : value.Items()) CollectWishes(item, wishes);
  for (const auto& [key, member] : value.Members()) CollectWishes(member, wishes);
}

/// What uv.lock says that the project asked for. uv installs the lockfile as it is, whatever it
/// pins, for as long as the project asks for the same.
std::set<Wish> WishesInUvLock(JsonView lock, bool only_of_root) {
  std::set<Wish> wishes;
  for (const char* key : {"constraints", "overrides", "requirements", "dependency-groups"})
    CollectWishes(lock["manifest"][key], wishes);
  if (!only_of_root) {
    for (const std::string& name : lock["manifest"]["excludes"].Strings())
      wishes.insert(WishOf(name, {}));
  }
  for (const JsonView package : lock["package"].Items()) {
    const JsonView source = package["source"];
    if (only_of_root && source["editable"].Text() != "." && source["virtual"].Text() != ".")
      continue;
    for (const char* key : {"requires-dist", "requires-dev"})
      CollectWishes(package["metadata"][key], wishes);
  }
  return wishes;
}

class InstallerCheck {
 public:
  InstallerCheck(Work& work, const PackageManager& installer)
      : work_(work), installer_(installer) {}

  Status Run(const PackageSource& source, std::vector<Requirement> added) && {
    added_ = std::move(added);
    TRY(AppendParsed(installer_.constraints, constraints_));
    std::vector<Requirement> installed;
    TRY(AppendParsed(installer_.installed, installed));
    for (const Requirement& each : installed) {
      installed_[each.package] = {each.package.name(), each.specifier.ExactVersion().value_or("")};
    }
    if (!source.project.empty()) return CheckBuildTools(TRY(CheckItsProject(source)));
    return CheckBuildTools(TRY(ResolveWithAdded({}, installed_)));
  }

 private:
  Result<PackageSet> ResolveWithAdded(Roots roots, Pins pins) {
    std::erase_if(roots.requirements, [&](const Requirement& listed) {
      return NamesPackage(installer_.remove, listed.package) ||
             std::ranges::any_of(added_, [&](const Requirement& added) {
               return added.package == listed.package && !added.specifier.ToString().empty();
             });
    });
    roots.requirements.insert(roots.requirements.end(), added_.begin(), added_.end());
    TRY(AppendParsed(installer_.overrides, roots.overrides));
    std::erase_if(pins, [&](const auto& pin) {
      return installer_.updates_all || NamesPackage(installer_.update, pin.first);
    });
    // A release that is newer than the cache is the likeliest to be bad.
    std::set<PackageId> pinned;
    for (const auto& [package, pin] : pins) pinned.insert(package);
    work_.catalog.RefreshAllBut(std::move(pinned));
    for (const std::string& line : installer_.hashes) {
      const auto [requirement, hashes] = Cut(line, " ");
      const Release release = PinnedBy(TRY(Requirement::Parse(requirement)));
      const std::optional<Integrity> integrity = Integrity::Parse(hashes);
      if (!integrity) return Error(Code::kBadInput, "'{:.250}' has no valid hash", line);
      pins[release.package] = {release.package.name(), release.version, integrity->hashes()};
    }
    // uv once followed them as pip does, so for it both ways are judged.
    if (installer_.name == "uv" &&
        std::ranges::any_of(roots.requirements, NamesPrerelease, &Requirement::specifier)) {
      work_.follows_named_prereleases = true;
      ResolveSet(work_, roots, constraints_, pins);
      work_.follows_named_prereleases = false;
    }
    return ResolveSet(work_, roots, constraints_, pins);
  }

  Result<PackageSet> CheckItsProject(const PackageSource& source) {
    const ProjectLocation location = TRY(ProjectLocation::Of(source.project, source.is_confined));
    std::optional<PythonProject> project =
        TRY(LoadProject(location, source.selection, work_.target));
    if (!project) return location.NothingThere();
    if (std::ranges::any_of(project->builds, &OwnBuild::is_essential)) {
      return Error(Code::kBadInput, "its dependencies are dynamic: only a build can tell them")
          .Hint("run `tidegate vet`, which builds it in a microVM");
    }
    // It is another tool's.
    if (project->lockfile != location.file) project->locked.reset();

    CheckSources(work_.context, *project, work_.report, false);

    const Roots roots = RootsOf(*project);
    constraints_.insert(constraints_.end(), project->constraints.begin(),
                        project->constraints.end());
    const Pins pins =
        ValidPins(work_.context.admission, project->locked.value_or(std::vector<LockedPackage>()),
                  work_.report);
    const std::optional<PythonProject> whole =
        TRY(LoadProject(location, {.everything = true}, work_.target));
    const Roots all = RootsOf(whole.value_or(*project));
    if (project->locked && (installer_.is_frozen || !TRY(LocksAgain(location, all, pins)))) {
      if (installer_.is_frozen) project->manifest.clear();
      return CheckAllThatToolInstalls(work_, *project, source);
    }
    ConstrainByOtherGroups(all, roots);
    return ResolveWithAdded(roots, pins);
  }

  Result<bool> LocksAgain(const ProjectLocation& location, const Roots& all,
                          const Pins& pins) const {
    if (installer_.updates_all || !installer_.update.empty() || !installer_.remove.empty())
      return true;
    // Poetry stops at a lockfile that is out of date.
    if (location.file != "uv.lock") return !added_.empty();
    const JsonDocument lock =
        TRY(ParseToml(TRY(location.files.read("uv.lock", limits::kProjectFileBytes)).value_or("")));
    const std::set<Wish> locked = WishesInUvLock(lock.root(), false);
    std::vector<Requirement> asked = all.requirements;
    for (const auto* more : {&added_, &constraints_, &all.overrides})
      asked.insert(asked.end(), more->begin(), more->end());
    const auto is_new = [&](const Requirement& each) {
      return !locked.contains(WishOf(each.package.name(), each.specifier));
    };
    const auto is_unmet = [&](const Requirement& each) {
      const auto pin = pins.find(each.package);
      return is_new(each) &&
             (pin == pins.end() || !each.specifier.Includes(*Version::Parse(pin->second.version)));
    };
    const auto is_own = [&](const std::string& name) {
      return std::ranges::count(all.first_party, name, &PackageId::name) > 0;
    };
    const auto is_gone = [&](const Wish& wish) {
      return !is_own(wish.first) && std::ranges::none_of(asked, [&](const Requirement& each) {
        return each.package.name() == wish.first;
      });
    };
    const auto is_added = [&](const Requirement& each) {
      return std::ranges::count(all.requirements, each.package, &Requirement::package) == 0 ||
             !each.extras.empty();
    };
    return std::ranges::any_of(asked, is_unmet) || std::ranges::any_of(added_, is_added) ||
           std::ranges::any_of(WishesInUvLock(lock.root(), true), is_gone);
  }

  /// uv and Poetry lock every group and extra together, unless those conflict.
  void ConstrainByOtherGroups(const Roots& all, const Roots& selected) {
    std::map<PackageId, std::vector<Requirement>> by_package;
    for (const Requirement& each : all.requirements) {
      if (!each.specifier.ToString().empty()) by_package[each.package].push_back(each);
    }
    for (const auto& [package, bounds] : by_package) {
      if (std::ranges::count(added_, package, &Requirement::package) > 0 ||
          NamesPackage(installer_.remove, package) || !CanAllBeMet(bounds, selected)) {
        continue;
      }
      constraints_.insert(constraints_.end(), bounds.begin(), bounds.end());
    }
  }

  bool CanAllBeMet(const std::vector<Requirement>& bounds, const Roots& selected) {
    const PackageId& package = bounds.front().package;
    if (std::ranges::count(selected.overrides, package, &Requirement::package) > 0) return false;
    if (bounds.size() == 1) return true;
    if (!work_.context.admission.Clear({package})) return false;
    const Result<std::vector<IndexRelease>>& releases = work_.catalog.List(package);
    return releases && std::ranges::any_of(*releases, [&](const IndexRelease& release) {
             return std::ranges::all_of(bounds, [&](const Requirement& bound) {
               return bound.specifier.Includes(release.version());
             });
           });
  }

  Status CheckBuildTools(const PackageSet& set) {
    if (!installer_.isolates_builds) return Ok{};
    std::vector<Requirement> constraints;
    TRY(AppendParsed(installer_.build_constraints, constraints));
    for (const auto& [id, package] : set) {
      const IndexedRelease& indexed = package.indexed;
      const Release& release = indexed.release();
      const auto present = installed_.find(id);
      if (IsWheel(*indexed.file) || !package.admitted ||
          (present != installed_.end() && present->second.version == release.version) ||
          !built_.insert(release).second) {
        continue;
      }
      OpenedFile opened = TRY(OpenIndexFile(work_.context, *package.admitted, *indexed.file,
                                            indexed.pins, work_.spool));
      work_.report.Add(release, work_.context.admission.Learn(
                                    *package.admitted,
                                    TRY(DescribeContent(work_.context, *package.admitted,
                                                        *indexed.file, std::move(opened.holds)))));
      const BuildSystem system =
          TRY(BuildSystemOf(opened.source.value()).While(release.ToString()));
      work_.installer.ignores_dependencies = false;
      work_.installer.resolution = "highest";
      work_.building.push_back(release.ToString());
      const Status checked = CheckBuildTools(ResolveSet(work_, {system.requirements}, constraints));
      work_.building.pop_back();
      TRY(Status(checked));
    }
    return Ok{};
  }

  Work& work_;
  const PackageManager& installer_;
  std::vector<Requirement> added_;
  std::vector<Requirement> constraints_;
  Pins installed_;
  std::set<Release> built_;
};

}  // namespace

Status CheckInstaller(ProjectWork& project, const PackageSource& source,
                      std::vector<Requirement> added, const PackageManager& installer) {
  // What is wrong with the project is for the check itself to say.
  if (const Result<ProjectLocation> location =
          ProjectLocation::Of(source.project, source.is_confined);
      location && installer.runtime_version.empty())
    std::ignore = LoadForItsPython(project, *location, source.selection);
  Target target = project.runtime.target;
  if (!installer.runtime_version.empty()) target.python_version = installer.runtime_version;
  if (!target.python_version.starts_with("3.") || !Version::Parse(target.python_version)) {
    return Error(Code::kBadInput, "'{:.40}' is not a version of Python 3", target.python_version)
        .Hint("install with CPython 3");
  }
  Work work(project, target);
  work.installer = installer;
  work.follows_named_prereleases = installer.name != "uv";
  work.may_build = false;
  PackageSource chosen = source;
  chosen.selection.is_for_installer = true;
  return InstallerCheck(work, installer).Run(chosen, std::move(added));
}

}  // namespace tidegate::pypi
