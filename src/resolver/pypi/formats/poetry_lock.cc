// From version 2.1 of the format, each package says which groups and markers bring it in. Before
// that only its dependants say so, and the project's own dependencies are in the manifest alone.

#include <algorithm>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "resolver/pypi/formats/locks.h"
#include "resolver/pypi/formats/poetry_tables.h"
#include "resolver/pypi/formats/project_text.h"

namespace tidegate::pypi::formats {
namespace {

std::string PoetryNameOf(JsonView package) {
  return NormalizeName(package["name"].Text());
}

bool IsFromAnIndex(JsonView package) {
  const std::string type = ToLower(package["source"]["type"].Text());
  return type.empty() || type == "legacy" || type == "pypi";
}

/// `listed_files` is where version 1 of the format keeps the package's hashes.
Status AddPoetryPackage(JsonView package, JsonView listed_files, Reading& reading) {
  if (IsFromAnIndex(package)) {
    LockedPackage locked{package["name"].Text(), package["version"].Text()};
    for (const JsonView file : (package["files"] ? package["files"] : listed_files).Items()) {
      AddFilename(file["file"].Text(), locked);
      TRY(AddHash(file.String() ? "sha256:" + file.Text() : file["hash"].Text(), locked));
    }
    return reading.AddLocked(std::move(locked));
  }
  const std::string type = package["source"]["type"].Text();
  Dependency source{.name = PoetryNameOf(package)};
  if (type == "directory" || type == "file" || type == "url") {
    source.PointAt(package["source"]["url"].Text(), "");
  } else {
    source.PointAtRepository(type, package["source"]["url"].Text());
  }
  for (const JsonView table : {package["source"], package}) source.pin.Read(table);
  return AddUnregistered(source, package["version"].Text(), reading);
}

Result<bool> IsBroughtIn(JsonView package, const Names& groups,
                         const MarkerEnvironment& environment) {
  const JsonView markers = package["markers"];
  for (const std::string& group : package["groups"].Strings()) {
    if (!groups.contains(NormalizeName(group))) continue;
    const std::string marker = (markers.IsObject() ? markers[group] : markers).Text();
    if (marker == "<empty>") continue;
    if (TRY(ParseOptionalMarker(marker)).Holds(environment)) return true;
  }
  return false;
}

/// Finds what a lockfile from before version 2.1 installs.
class PoetryLockWalk {
 public:
  PoetryLockWalk(const std::vector<JsonView>& packages, const Reading& reading)
      : packages_(packages), reading_(reading) {
    for (std::size_t at = 0; at < packages.size(); ++at) {
      by_name_[PoetryNameOf(packages[at])].push_back(at);
    }
  }

  Result<std::set<std::size_t>> FromManifest() {
    for (const RequirementSet& set : reading_.project.needs) {
      for (const Requirement& need : set.requirements) {
        if (!need.marker.Holds(reading_.environment)) continue;
        Reach(need.package.name(), {need.specifier}, need.extras);
      }
    }
    for (const Member& member : reading_.project.members) Reach(member.name, {}, {});
    return Finish();
  }

  /// Takes as the project's own dependencies those candidates that no other one depends on.
  Result<std::set<std::size_t>> FromCandidates(const Names& candidates) {
    candidates_ = &candidates;
    Names roots = candidates;
    for (const std::string& name : candidates) {
      for (const std::string& needed : NeededBy(name)) roots.erase(needed);
    }
    // A cycle that nothing else leads to has no such candidate, so any of its own will do.
    Names covered;
    const auto start_at = [&](const std::string& root) {
      if (covered.insert(root).second) Reach(root, {}, {});
      for (std::vector<std::string> names = {root}; !names.empty();) {
        const Names needed = NeededBy(names.back());
        names.pop_back();
        for (const std::string& name : needed) {
          if (covered.insert(name).second) names.push_back(name);
        }
      }
    };
    std::ranges::for_each(roots, start_at);
    std::ranges::for_each(candidates, start_at);
    return Finish();
  }

 private:
  Names NeededBy(const std::string& name) {
    Names needed;
    for (const std::size_t at : by_name_[name]) {
      for (const auto& edge : packages_[at]["dependencies"].Members()) {
        needed.insert(NormalizeName(edge.first));
      }
    }
    return needed;
  }

  /// Of several versions of a name, takes the highest that suits the range and the target.
  void Reach(const std::string& name, const std::vector<SpecifierSet>& ranges,
             const std::vector<std::string>& extras) {
    const auto rank = [&](std::size_t at) {
      const std::optional<Version> version = Version::Parse(packages_[at]["version"].Text());
      const Result<Marker> python = PoetryPythonMarker(packages_[at]["python-versions"].Text());
      const auto includes = [&](const SpecifierSet& range) { return range.Includes(*version); };
      return std::tuple(version && std::ranges::any_of(ranges, includes),
                        reached_.contains({at, ""}), !python || python->Holds(reading_.environment),
                        version);
    };
    const std::vector<std::size_t>& versions = by_name_[name];
    if (versions.empty() || (candidates_ && !candidates_->contains(name))) return;
    if (reading_.IsOneEnvironment())
      return ReachVersion(std::ranges::max(versions, {}, rank), extras);
    for (const std::size_t at : versions) ReachVersion(at, extras);
  }

  void ReachVersion(std::size_t at, std::vector<std::string> extras) {
    // With no manifest, an extra was asked for if what it needs was locked.
    if (candidates_) {
      for (const auto& extra : packages_[at]["extras"].Members()) {
        extras.push_back(NormalizeName(extra.first));
      }
    }
    extras.emplace_back();
    for (const std::string& extra : extras) {
      if (reached_.emplace(at, extra).second) pending_.emplace_back(at, extra);
    }
  }

  Status Follow(JsonView package, const std::string& extra) {
    MarkerEnvironment environment = reading_.environment;
    if (!extra.empty()) environment.extras = {extra};
    Names turned_on;
    for (const auto& [name, list] : package["extras"].Members()) {
      if (NormalizeName(name) != extra) continue;
      for (const std::string& text : list.Strings()) {
        turned_on.insert(NormalizeName(Requirement::Split(text).name));
      }
    }
    for (const auto& [spelling, edges] : package["dependencies"].Members()) {
      const std::string name = NormalizeName(spelling);
      for (const JsonView edge : OneOrMany(edges)) {
        if (edge["optional"].IsTrue() && !turned_on.contains(name)) continue;
        if (!TRY(PoetryMarkerOf(edge)).Holds(environment)) continue;
        // The range only tells versions apart, so a malformed one need not stop us.
        const auto ranges = ParsePoetryConstraint(PoetryConstraintOf(edge));
        Reach(name, ranges ? *ranges : std::vector<SpecifierSet>(), NamesIn(edge["extras"]));
      }
    }
    return Ok{};
  }

  Result<std::set<std::size_t>> Finish() {
    std::set<std::size_t> installed;
    while (!pending_.empty()) {
      const auto [at, extra] = pending_.back();
      pending_.pop_back();
      installed.insert(at);
      TRY(Follow(packages_[at], extra).While(PoetryNameOf(packages_[at])));
    }
    return installed;
  }

  const std::vector<JsonView>& packages_;
  const Reading& reading_;
  const Names* candidates_ = nullptr;
  std::map<std::string, std::vector<std::size_t>> by_name_;
  std::set<std::pair<std::size_t, std::string>> reached_;
  std::vector<std::pair<std::size_t, std::string>> pending_;
};

/// The names that the selection may install, going by categories and the lockfile's extras.
Names PoetryCandidates(JsonView lock, const std::vector<JsonView>& packages, const Names& groups,
                       const Names& extras) {
  std::vector<std::string> pending;
  for (const auto& [extra, list] : lock["extras"].Members()) {
    if (!extras.contains(NormalizeName(extra))) continue;
    for (const std::string& name : NamesIn(list)) pending.push_back(name);
  }
  Names candidates;
  std::map<std::string, JsonView> optional;
  for (const JsonView package : packages) {
    if (package["optional"].IsTrue()) {
      optional.emplace(PoetryNameOf(package), package);
    } else if (!package["category"] || groups.contains(package["category"].Text())) {
      candidates.insert(PoetryNameOf(package));
    }
  }
  while (!pending.empty()) {
    const auto found = optional.find(pending.back());
    candidates.insert(pending.back());
    pending.pop_back();
    if (found == optional.end()) continue;
    for (const auto& edge : found->second["dependencies"].Members()) {
      pending.push_back(NormalizeName(edge.first));
    }
    optional.erase(found);
  }
  return candidates;
}

Result<std::set<std::size_t>> ChoosePoetryPackages(JsonView lock,
                                                   const std::vector<JsonView>& packages,
                                                   const Reading& reading) {
  Names groups = reading.GroupsGiven(reading.default_groups);
  groups.insert("main");
  MarkerEnvironment environment = reading.environment;
  environment.extras = {reading.selection.extras.begin(), reading.selection.extras.end()};
  const bool lists_groups = !packages.empty() && packages.front()["groups"];
  if (!lists_groups && !reading.selection.everything) {
    PoetryLockWalk walk(packages, reading);
    if (!reading.project.manifest.empty()) return walk.FromManifest();
    return walk.FromCandidates(PoetryCandidates(lock, packages, groups, environment.extras));
  }
  std::set<std::size_t> chosen;
  for (std::size_t at = 0; at < packages.size(); ++at) {
    if (reading.selection.everything ||
        TRY(IsBroughtIn(packages[at], groups, environment).While(PoetryNameOf(packages[at])))) {
      chosen.insert(at);
    }
  }
  return chosen;
}

Status CheckPoetrySelection(JsonView lock, const std::vector<JsonView>& packages,
                            const Reading& reading) {
  Names extras;
  for (const auto& extra : lock["extras"].Members()) extras.insert(NormalizeName(extra.first));
  Names groups;
  for (const JsonView package : packages) {
    for (const auto& group : NamesIn(package[package["groups"] ? "groups" : "category"])) {
      groups.insert(group);
    }
  }
  return reading.CheckSelection(extras, groups, {});
}

}  // namespace

Status ReadPoetryLock(JsonView lock, Reading& reading) {
  const JsonView metadata = lock["metadata"];
  const std::vector<JsonView> packages = TRY(TablesIn(lock["package"], "package"));
  // The first version of the format did not name itself.
  const bool is_first = !metadata["lock-version"] && (metadata || !packages.empty());
  if (!is_first) TRY(CheckLockVersion(metadata["lock-version"].Text(), 2));
  const std::string python = metadata["python-versions"].Text();
  reading.Demand(reading.project.lockfile, "Python " + python,
                 TRY(PoetryPythonMarker(python)).Holds(reading.environment));
  if (reading.project.manifest.empty()) TRY(CheckPoetrySelection(lock, packages, reading));

  std::map<std::string, JsonView> files;
  for (const auto& [name, list] : metadata[metadata["files"] ? "files" : "hashes"].Members()) {
    files[NormalizeName(name)] = list;
  }
  for (const std::size_t at : TRY(ChoosePoetryPackages(lock, packages, reading))) {
    TRY(AddPoetryPackage(packages[at], files[PoetryNameOf(packages[at])], reading));
  }
  return Ok{};
}

}  // namespace tidegate::pypi::formats
