// uv.lock is one graph for all platforms, extras and groups. It may hold several versions of a
// name, and only the markers on the edges from the selected roots say which one is meant.

#include <algorithm>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "resolver/pypi/formats/locks.h"
#include "resolver/pypi/formats/project_text.h"

namespace tidegate::pypi::formats {
namespace {

/// How many times markers on conflicting extras may turn on further ones.
constexpr int kConflictRounds = 16;

/// How markers name an extra, a group or a whole member that conflicts with another.
std::string ConflictKey(std::string_view kind, std::string_view package, std::string_view name) {
  return fmt::format("{}-{}-{}{}{}", kind, package.size(), package, name.empty() ? "" : "-", name);
}

void AddUvFile(JsonView file, LockedPackage& locked) {
  for (const JsonView place : {file["url"], file["path"]}) {
    if (!place) continue;
    LockedFile& added = locked.files.emplace_back(
        LockedFile{FilenameIn(place.Text()), place.Text(), file["hash"].Strings()});
    // uv prefers this form of the wheel, beside it, which has a hash of its own.
    if (file["zstd"]) added.hashes.push_back("zstd:" + file["zstd"]["hash"].Text());
  }
}

Status AddUvPackage(JsonView package, Reading& reading) {
  const JsonView source = package["source"];
  const std::string version = package["version"].Text();
  if (source["registry"]) {
    LockedPackage locked{package["name"].Text(), version};
    std::vector<JsonView> files = TRY(TablesIn(package["wheels"], "wheels"));
    files.push_back(package["sdist"]);
    for (const JsonView file : files) {
      for (const char* key : {"url", "path", "filename"}) AddFilename(file[key].Text(), locked);
      TRY(AddHash(file["hash"].Text(), locked));
      AddUvFile(file, locked);
    }
    return reading.AddLocked(std::move(locked));
  }
  Dependency dependency{.name = NormalizeName(package["name"].Text())};
  if (source["git"]) dependency.PointAtRepository("git", source["git"].Text());
  for (const char* key : {"url", "path", "directory", "editable", "virtual"}) {
    if (source[key]) dependency.PointAt(source[key].Text(), "");
  }
  if (dependency.kind == Dependency::Kind::kRegistry) {
    return Error(Code::kBadInput, "{} has no source of a known kind", dependency.name)
        .Hint("run `uv lock`");
  }
  for (const JsonView table : {source, package}) dependency.pin.Read(table);
  if (source["virtual"] && dependency.kind == Dependency::Kind::kFolder) return Ok{};
  return AddUnregistered(dependency, version, reading);
}

class UvLockWalk {
 public:
  UvLockWalk(JsonView lock, std::vector<JsonView> packages, Reading& reading)
      : lock_(lock), packages_(std::move(packages)), reading_(reading) {
    for (std::size_t at = 0; at < packages_.size(); ++at) {
      by_name_[packages_[at]["name"].Text()].push_back(at);
    }
  }

  Status Run() {
    TRY(FindRoots());
    if (reading_.selection.everything) {
      for (const JsonView package : packages_) TRY(AddUvPackage(package, reading_));
      return Ok{};
    }
    environment_ = reading_.environment;
    for (int round = 0; round < kConflictRounds; ++round) {
      TRY(WalkFromRoots());
      if (!lock_["conflicts"] || active_ == environment_.extras) break;
      environment_.extras = active_;
    }
    if (reading_.IsOneEnvironment()) TRY(CheckConflicts());
    for (const auto& [at, extra] : reached_) {
      if (extra.empty()) TRY(AddUvPackage(packages_[at], reading_));
    }
    return Ok{};
  }

 private:
  Status FindRoots() {
    const std::vector<std::string> listed = lock_["manifest"]["members"].Strings();
    Names members(listed.begin(), listed.end());
    std::vector<std::string> wanted = reading_.selection.packages;
    for (const JsonView package : packages_) {
      const JsonView source = package["source"];
      if (source["editable"].Text() != "." && source["virtual"].Text() != ".") continue;
      members.insert(package["name"].Text());
      workspace_root_ = package;
      if (wanted.empty()) wanted.push_back(package["name"].Text());
    }
    // A workspace whose root is no project installs all of its members.
    if (wanted.empty()) wanted = listed;
    Names extras;
    Names groups;
    const auto add_keys = [](JsonView table, Names& names) {
      for (const auto& entry : table.Members()) names.emplace(entry.first);
    };
    add_keys(lock_["manifest"]["dependency-groups"], groups);
    add_keys(workspace_root_["dev-dependencies"], groups);
    const bool has_manifest = !reading_.project.manifest.empty();
    for (const std::string& name : wanted) {
      if (!has_manifest && !members.contains(name)) continue;
      roots_.push_back(TRY(Candidates(name)).front());
      const JsonView root = packages_[roots_.back()];
      add_keys(root["optional-dependencies"], extras);
      for (const auto& extra : root["metadata"]["provides-extras"].Strings()) extras.insert(extra);
      add_keys(root["dev-dependencies"], groups);
      add_keys(root["metadata"]["requires-dev"], groups);
    }
    if (wanted.empty() && !lock_["manifest"] && !packages_.empty() &&
        !reading_.selection.everything) {
      return Error(Code::kBadInput, "it has no entry for the project itself").Hint("run `uv lock`");
    }
    if (has_manifest) return Ok{};
    return reading_.CheckSelection(extras, groups, members);
  }

  Status WalkFromRoots() {
    reached_.clear();
    active_.clear();
    const Names groups = reading_.GroupsGiven(reading_.default_groups);
    for (const std::size_t root : roots_) {
      Reach(root, reading_.selection.extras);
      for (const std::string& group : groups) {
        active_.insert(ConflictKey("group", packages_[root]["name"].Text(), group));
        TRY(Follow(packages_[root]["dev-dependencies"][group]));
      }
    }
    if (reading_.selection.packages.empty()) {
      TRY(Follow(lock_["manifest"]["requirements"]));
      for (const auto& group : groups) TRY(Follow(lock_["manifest"]["dependency-groups"][group]));
    }
    for (const std::string& group : reading_.GroupsGiven({})) TRY(FollowSharedGroup(group));
    while (!pending_.empty()) {
      const auto [at, extra] = pending_.back();
      pending_.pop_back();
      const JsonView package = packages_[at];
      TRY(Follow(extra.empty() ? package["dependencies"]
                               : package["optional-dependencies"][extra]));
    }
    return Ok{};
  }

  /// A group that is asked for by name is the workspace root's if no selected member has it.
  Status FollowSharedGroup(const std::string& group) {
    const auto has_it = [&](std::size_t at) {
      return packages_[at]["dev-dependencies"][group] ||
             packages_[at]["metadata"]["requires-dev"][group];
    };
    if (std::ranges::any_of(roots_, has_it)) return Ok{};
    active_.insert(ConflictKey("group", workspace_root_["name"].Text(), group));
    TRY(Follow(lock_["manifest"]["dependency-groups"][group]));
    return Follow(workspace_root_["dev-dependencies"][group]);
  }

  void Reach(std::size_t at, std::vector<std::string> extras) {
    extras.emplace_back();
    for (const std::string& extra : extras) {
      if (!reached_.emplace(at, extra).second) continue;
      pending_.emplace_back(at, extra);
      active_.insert(
          ConflictKey(extra.empty() ? "project" : "extra", packages_[at]["name"].Text(), extra));
    }
  }

  Status Follow(JsonView edges) {
    for (const JsonView edge : TRY(TablesIn(edges, "dependencies"))) {
      const std::vector<std::string> extras = NamesIn(edge[edge["extra"] ? "extra" : "extras"]);
      if (!TRY(IsTaken(edge, extras))) continue;
      for (const std::size_t target : TRY(TargetsOf(edge))) Reach(target, extras);
    }
    return Ok{};
  }

  /// An edge's marker may ask for the very extras that following it turns on.
  Result<bool> IsTaken(JsonView edge, const std::vector<std::string>& extras) const {
    const Marker marker = TRY(ParseOptionalMarker(edge["marker"].Text()));
    if (extras.empty() || !lock_["conflicts"]) return marker.Holds(environment_);
    MarkerEnvironment with_own = environment_;
    for (const std::string& extra : extras)
      with_own.extras.insert(ConflictKey("extra", edge["name"].Text(), extra));
    return marker.Holds(with_own);
  }

  Result<std::vector<std::size_t>> Candidates(const std::string& name) const {
    if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
    return Error(Code::kBadInput, "it has no entry for {:.100}", name).Hint("run `uv lock`");
  }

  Result<std::vector<std::size_t>> TargetsOf(JsonView edge) const {
    std::vector<std::size_t> matches = TRY(Candidates(edge["name"].Text()));
    std::erase_if(matches, [&](std::size_t at) {
      const auto differs = [&](const char* key) {
        return edge[key] && (!packages_[at][key] || edge[key].Dump() != packages_[at][key].Dump());
      };
      return differs("version") || differs("source");
    });
    // The edges of a root that is no project name no version.
    if (matches.size() > 1) std::erase_if(matches, [&](std::size_t at) { return !IsInFork(at); });
    if (matches.size() == 1 || !reading_.IsOneEnvironment()) return matches;
    return Error(Code::kBadInput, "a dependency on {:.100} matches {} entries", edge["name"].Text(),
                 matches.size())
        .Hint("run `uv lock`");
  }

  bool IsInFork(std::size_t at) const {
    return std::ranges::any_of(packages_[at]["resolution-markers"].Strings(),
                               [&](const std::string& text) {
                                 const Result<Marker> marker = Marker::Parse(text);
                                 return marker && marker->Holds(environment_);
                               });
  }

  Status CheckConflicts() const {
    for (const JsonView set : lock_["conflicts"].Items()) {
      std::vector<std::string> chosen;
      for (const JsonView item : set.Items()) {
        std::string kind = item["extra"] ? "extra" : "project";
        if (item["group"]) kind = "group";
        const std::string package = item["package"].Text();
        const std::string name = item[kind].Text();
        if (!active_.contains(ConflictKey(kind, package, name))) continue;
        chosen.push_back(fmt::format("{} '{}'", kind, name.empty() ? package : name));
      }
      if (chosen.size() > 1) {
        return Error(Code::kBadInput, "{} are declared to conflict", Join(chosen, " and "))
            .Hint("select one of them");
      }
    }
    return Ok{};
  }

  JsonView lock_;
  std::vector<JsonView> packages_;
  Reading& reading_;
  std::map<std::string, std::vector<std::size_t>> by_name_;
  /// Missing if the root of the workspace is no project.
  JsonView workspace_root_;
  std::vector<std::size_t> roots_;
  MarkerEnvironment environment_;
  /// Packages, each with one extra or with none.
  std::set<std::pair<std::size_t, std::string>> reached_;
  std::vector<std::pair<std::size_t, std::string>> pending_;
  Names active_;
};

}  // namespace

Status ReadUvLock(JsonView lock, Reading& reading) {
  TRY(CheckLockVersion(std::to_string(lock["version"].Integer().value_or(-1)), 1));
  if (lock["distribution"]) {
    return Error(Code::kBadInput, "it is from a uv older than 0.3").Hint("run `uv lock`");
  }
  TRY(reading.DemandOfLock(lock, "supported-markers"));
  return UvLockWalk(lock, TRY(TablesIn(lock["package"], "package")), reading).Run();
}

}  // namespace tidegate::pypi::formats
