#include "resolver/npm/lockfiles/package_lock.h"

#include <algorithm>
#include <array>

#include "core/limits.h"
#include "core/npm/install_path.h"
#include "core/npm/semver.h"
#include "core/npm/spec.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/tree_path.h"
#include "resolver/npm/lockfiles/locations.h"

namespace tidegate::npm {
namespace {

// Version 1 nests its entries as the folders nest, and puts any source in place of the version.

using Kind = LockEntry::Kind;

LockEntry ReadEntry(std::string_view name, JsonView json, bool is_in_package) {
  LockEntry entry{.resolved = json["resolved"].Text(),
                  .integrity = json["integrity"].Text(),
                  .dev = json["dev"].IsTrue(),
                  .optional = json["optional"].IsTrue()};
  for (const auto& [dependency, spec] : json["requires"].Members()) {
    entry.manifest.dependencies[std::string(dependency)] = {spec.Text()};
  }
  std::string_view version = json["version"].String().value_or("");
  if (Consume(version, "npm:")) std::tie(name, version) = CutName(version);
  entry.manifest.name = name;

  if (const std::optional<std::string> relative = FolderIn(version)) {
    const std::optional<std::string> folder = OwnFolder("", *relative);
    entry.kind = Kind::kLink;
    entry.resolved = folder.value_or("");
    if (!folder) Refuse(entry, version, OutsideOrigin());
  } else if (!Version::Parse(version)) {
    Refuse(entry, version);
  } else {
    entry.manifest.version = version;
    if (is_in_package && (json["bundled"].IsTrue() || json["bundled"].Text() == "true")) {
      entry.kind = Kind::kBundled;
    } else if (!entry.resolved.empty() && !entry.resolved.starts_with("http")) {
      Refuse(entry, json["resolved"].Text());
    }
  }
  return entry;
}

Status ReadFolder(const std::string& owner, JsonView dependencies, LockTree& tree);

Status ReadNested(const std::string& owner, std::string_view name, JsonView json, LockTree& tree) {
  if (!IsFolderName(name) || !json.IsObject()) return Malformed(name);
  std::string path = TRY(CleanPath(PathInNodeModules(owner, name)));
  LockEntry& entry = tree.entries[path] =
      ReadEntry(name, json, InstallPath::Parse(owner).has_value());
  if (entry.kind == Kind::kLink) {
    path = entry.resolved;
    tree.entries[path] = {.kind = Kind::kProject, .manifest = entry.manifest};
    entry.manifest.dependencies.clear();
  }
  TRY(CheckPackageCount(tree.entries.size()));
  return ReadFolder(path, json["dependencies"], tree);
}

Status ReadFolder(const std::string& owner, JsonView dependencies, LockTree& tree) {
  for (const auto& [name, json] : dependencies.Members()) TRY(ReadNested(owner, name, json, tree));
  return Ok{};
}

/// Early versions of npm 7 listed a workspace member by its path, beside "packages".
Status ReadTop(JsonView lock, LockTree& tree) {
  const bool has_new_form = lock["packages"].IsObject();
  for (const auto& [name, json] : lock["dependencies"].Members()) {
    const std::optional<std::string> folder = OwnFolder("", name);
    const bool is_member = has_new_form && folder && !json["version"] && !json["resolved"];
    TRY(is_member ? ReadFolder(*folder, json["dependencies"], tree)
                  : ReadNested("", name, json, tree));
  }
  return Ok{};
}

Result<LockTree> ReadPackageLock1(JsonView lock) {
  LockTree tree{.format = LockFormat::kPackageLock1};
  tree.entries[""] = {.kind = Kind::kProject, .manifest = {.name = lock["name"].Text()}};
  TRY(ReadTop(lock, tree));
  // "requires" does not say which are optional. This stands until the registry does.
  for (auto& [path, entry] : tree.entries) {
    for (auto& [name, dependency] : entry.manifest.dependencies) {
      if (tree.entries.find(tree.Resolve(path, name))->second.optional) {
        dependency.kind = Dependency::Kind::kOptional;
      }
    }
  }
  return tree;
}

using Kind = LockEntry::Kind;

void ClassifyLink(LockEntry& entry) {
  const auto target = ResolvePath("", entry.resolved);
  if (!target || !CleanPath(*target)) return Refuse(entry, entry.resolved, OutsideOrigin());
  entry.kind = Kind::kLink;
  entry.resolved = *target;
}

/// Whether a web address is a registry's or a URL dependency is decided later, from its dependants.
void ClassifyByResolved(LockEntry& entry) {
  if (entry.resolved.empty()) return;
  const Result<Spec> spec = Spec::Parse(entry.resolved);
  if (!spec || spec->kind != Spec::Kind::kUrl) Refuse(entry, entry.resolved);
}

/// The project's own "bundleDependencies" are marked as bundled too, but come from the registry.
bool ArrivesInsideAnother(const InstallPath& place, JsonView json) {
  return json["inBundle"].IsTrue() && InstallPath::Parse(place.owner).has_value();
}

/// npm takes nearly any value for true.
bool MayBeTrue(JsonView flag) {
  return flag && flag.Bool().value_or(true);
}

/// npm also makes a source of an object.
bool HasPlainSource(JsonView json) {
  return std::ranges::all_of(std::array{json["resolved"], json["_resolved"]},
                             [](JsonView url) { return !url.IsObject() && !url.IsArray(); });
}

bool HasInstallScripts(JsonView json) {
  return std::ranges::any_of(std::array{"preinstall", "install", "postinstall", "prepare"},
                             [&](const char* event) { return MayBeTrue(json["scripts"][event]); });
}

LockEntry ReadEntry(std::string_view path, JsonView json) {
  const std::optional<InstallPath> place = InstallPath::Parse(path);
  LockEntry entry{
      .manifest =
          Manifest::FromJson(json, place ? ManifestOwner::kPackage : ManifestOwner::kProject),
      .resolved = json["resolved"].Text(),
      .tool_url = json["_resolved"].Text(),
      .integrity = json["integrity"].Text(),
      .dev = json["dev"].IsTrue(),
      .optional = json["optional"].IsTrue(),
      .dev_optional = json["devOptional"].IsTrue(),
      .peer = json["peer"].IsTrue(),
      .has_shrinkwrap =
          place && (MayBeTrue(json["hasShrinkwrap"]) || MayBeTrue(json["_hasShrinkwrap"])),
  };
  if (entry.manifest.name.empty()) entry.manifest.name = place ? place->name : BaseName(path);
  if (!place) {
    entry.kind = Kind::kProject;
  } else if (json["link"].IsTrue()) {
    ClassifyLink(entry);
  } else if (ArrivesInsideAnother(*place, json)) {
    entry.kind = Kind::kBundled;
  } else {
    ClassifyByResolved(entry);
  }
  return entry;
}

/// A dependency nested in one that the project itself bundles is in no archive but its own.
void UnbundleUnderProject(LockTree& tree) {
  for (auto& [path, entry] : tree.entries) {
    if (entry.kind != Kind::kBundled) continue;
    bool has_bundler = false;
    for (const std::string_view folder : LookupFolders(InstallPath::Parse(path)->owner)) {
      const auto above = tree.entries.find(folder);
      has_bundler =
          has_bundler || (above != tree.entries.end() && above->second.kind != Kind::kProject &&
                          !above->second.manifest.bundled.empty());
    }
    if (has_bundler || entry.integrity.empty()) continue;
    entry.kind = Kind::kRegistry;
    ClassifyByResolved(entry);
  }
}

bool LiesInAny(std::string_view path, const PathSet& folders) {
  return !folders.empty() && std::ranges::any_of(LookupFolders(path), [&](std::string_view above) {
    return folders.contains(above);
  });
}

/// Every package must lie in the project or in another package. Anywhere else it could overwrite
/// part of a package's own folder.
Status CheckPlace(const LockTree& tree, const std::string& path) {
  const std::optional<InstallPath> place = InstallPath::Parse(path);
  if (!place && !Contains("/" + path + "/", "/node_modules/")) return Ok{};
  if (place) {
    const auto owner = tree.entries.find(place->owner);
    if (owner != tree.entries.end() ? owner->second.kind != Kind::kLink
                                    : !Contains(place->owner, "node_modules")) {
      return Ok{};
    }
  }
  return Error(Code::kBadInput, "the entry '{:.300}' is not at a place where npm puts packages",
               path);
}

Status AddEntry(const std::string& path, JsonView json, PathSet& shrinkwrapped, LockTree& tree) {
  const bool is_outside = path.starts_with("../");
  if (path.size() > limits::kPathBytes || !HasPlainSource(json) ||
      (!is_outside && (TRY(CleanPath(path)) != path || !json.IsObject()))) {
    return Malformed(path);
  }
  if (!path.empty() && HasInstallScripts(json)) {
    return Error(Code::kBadInput,
                 "the entry '{:.300}' has install scripts, which npm never writes there but would "
                 "run",
                 path)
        .Hint("find out who changed this entry, and restore it from version control");
  }
  // A folder outside the project is refused at the link that leads to it.
  if (is_outside && !Contains(path, "node_modules")) return Ok{};
  LockEntry entry = ReadEntry(path, json);
  entry.from_shrinkwrap = LiesInAny(path, shrinkwrapped);
  if (entry.has_shrinkwrap) shrinkwrapped.insert(path);
  // npm installs even the development dependencies of a package's own shrinkwrap.
  if (json["extraneous"].IsTrue() && !entry.from_shrinkwrap && !path.empty()) {
    if (entry.kind == Kind::kProject && Contains("/" + path, "/node_modules/"))
      return Malformed(path);
    // Of two entries with one path, npm sees the last.
    tree.entries.erase(path);
    tree.extraneous.erase(path);
    tree.extraneous.emplace(path, std::move(entry));
    return Ok{};
  }
  if (is_outside) Refuse(entry, entry.resolved, OutsideOrigin());
  tree.entries[path] = std::move(entry);
  return Ok{};
}

bool SaysTheSame(const LockEntry& old, const LockEntry& entry) {
  if (entry.kind == Kind::kForeign) return true;
  // The old form has a URL or a repository in place of the version.
  if (old.kind == Kind::kForeign)
    return entry.kind == Kind::kBundled || old.resolved == entry.resolved;
  return old.manifest.name == entry.manifest.name &&
         old.manifest.version == entry.manifest.version && old.integrity == entry.integrity &&
         old.resolved == entry.resolved;
}

/// Version 2 repeats the tree in the form of version 1, and npm 6 reads only that.
Status AddOldFormIfItDiffers(JsonView lock, LockTree& tree) {
  for (auto& [path, old] : TRY(ReadPackageLock1(lock)).entries) {
    if (old.kind == Kind::kProject || old.kind == Kind::kLink) continue;
    const auto entry = tree.entries.find(path);
    if (entry != tree.entries.end() && SaysTheSame(old, entry->second)) continue;
    tree.extraneous.emplace(path, std::move(old));
  }
  return Ok{};
}

}  // namespace

Result<LockTree> ParsePackageLock(std::string_view text) {
  TRY(CheckNoConflictMarkers(text).Hint(
      "finish the merge; `npm install --package-lock-only` resolves such conflicts"));
  const JsonDocument lock = TRY(JsonDocument::Parse(text));
  // The oldest shrinkwraps give no version.
  const std::int64_t version =
      lock["lockfileVersion"].Integer().value_or(lock["dependencies"].IsObject() ? 1 : 0);
  // Whatever the version, npm reads "packages" if it is there.
  if (version == 1 && !lock["packages"]) return ReadPackageLock1(lock.root());
  if (version < 1 || version > 3 || !lock["packages"].IsObject()) {
    return Error(Code::kBadInput, "it is not a package-lock of version 1, 2 or 3");
  }
  const auto members = lock["packages"].Members();
  TRY(CheckPackageCount(members.size()));

  LockTree tree;
  tree.entries[""].kind = Kind::kProject;
  PathSet shrinkwrapped;
  for (const auto& [key, json] : members)
    TRY(AddEntry(std::string(key), json, shrinkwrapped, tree));
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind != Kind::kForeign) TRY(CheckPlace(tree, path));
  }
  if (lock["dependencies"]) TRY(AddOldFormIfItDiffers(lock.root(), tree));
  UnbundleUnderProject(tree);
  return tree;
}

}  // namespace tidegate::npm
