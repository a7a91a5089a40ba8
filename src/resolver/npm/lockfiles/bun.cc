// bun.lock keys each package by the names that lead to its folder, such as "a/@scope/b". A release
// is ["name@version", url, manifest, hash]; other sources have no url.

#include <algorithm>

#include "core/npm/install_path.h"
#include "core/npm/semver.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/npm/lockfiles/folder_copies.h"
#include "resolver/npm/lockfiles/isolated_layout.h"
#include "resolver/npm/lockfiles/locations.h"
#include "resolver/npm/lockfiles/patches.h"
#include "resolver/npm/lockfiles/readers.h"
#include "resolver/npm/manager_settings.h"

namespace tidegate::npm {
namespace {

using Kind = LockEntry::Kind;

constexpr std::int64_t kNewestBunVersion = 3;

Manifest ReadManifest(JsonView json, ManifestOwner owner) {
  Manifest manifest = Manifest::FromJson(json, owner);
  for (const std::string& name : json["optionalPeers"].Strings()) {
    const auto peer = manifest.dependencies.find(name);
    if (peer != manifest.dependencies.end() && peer->second.IsPeer()) {
      peer->second.kind = Dependency::Kind::kOptionalPeer;
    }
  }
  return manifest;
}

/// The key of the package that holds this one, and the name of its folder there.
std::pair<std::string_view, std::string_view> CutKey(std::string_view key) {
  std::string_view owner = ParentOf(key);
  if (BaseName(owner).starts_with('@')) owner = ParentOf(owner);
  return {owner, key.substr(owner.empty() ? 0 : owner.size() + 1)};
}

class BunReader {
 public:
  BunReader(JsonView lock, Declarations& declared, const PathSet& copied)
      : lock_(lock), declared_(declared), copied_(copied), tree_(declared.StartTree()) {}

  Result<LockTree> Read() && {
    tree_.entries[""].kind = Kind::kProject;
    for (const auto& [path, json] : lock_["workspaces"].Members()) AddMember(path, json);
    auto packages = lock_["packages"].Members();
    TRY(CheckPackageCount(packages.size()));
    std::ranges::stable_sort(packages, {}, [](const auto& package) { return package.first; });
    for (const auto& [key, json] : packages) TRY(AddPackage(key, json.Items()));
    const bool nests_overrides = lock_["lockfileVersion"].Integer() >= 3;
    declared_.CompareOverrides(lock_["overrides"], nests_overrides ? 2 : 1, tree_);
    tree_.patches = RecordedPatches(lock_["patchedDependencies"], tree_.format);
    return std::move(tree_);
  }

 private:
  void AddMember(std::string_view path, JsonView json) {
    LockEntry entry{.kind = Kind::kProject,
                    .manifest = ReadManifest(json, ManifestOwner::kProject)};
    if (const std::optional<std::string> folder = OwnFolder("", path)) {
      declared_.Reconcile(*folder, entry.manifest, tree_);
      tree_.entries[*folder] = std::move(entry);
    } else {
      Refuse(entry, path, OutsideOrigin());
      SetAside(tree_, std::move(entry));
    }
  }

  Status AddPackage(std::string_view key, const std::vector<JsonView>& fields) {
    const auto [owner_key, name] = CutKey(key);
    if (fields.empty() || !fields[0].String() || !IsFolderName(name)) return Malformed(key);
    LockEntry entry = ReadEntry(fields);
    const auto owner = folders_.find(owner_key);
    if (owner == folders_.end()) {
      SetAside(tree_, std::move(entry));
      return Ok{};
    }
    const std::string path = TRY(CleanPath(PathInNodeModules(owner->second, name)));
    folders_[key] = entry.kind == Kind::kLink ? entry.resolved : path;
    if (entry.kind == Kind::kLink || entry.kind == Kind::kCopy) {
      // bun records nothing of a folder that another folder brings.
      if (Contains(fields[0].Text(), "@file:") && declared_.members().contains(owner->second))
        declared_.CompareFolder(entry.resolved, entry.manifest, tree_);
      AddFolderOf(entry);
    }
    // What the project itself bundles is in no archive but its own.
    if (entry.kind == Kind::kBundled && !InstallPath::Parse(owner->second)) {
      entry.kind = Kind::kRegistry;
    }
    tree_.entries[path] = std::move(entry);
    return Ok{};
  }

  /// What is nested under a link's key belongs to the folder, and under a copy's to the copy.
  void AddFolderOf(LockEntry& entry) {
    LockEntry folder{.kind = Kind::kProject, .manifest = entry.manifest};
    (entry.kind == Kind::kLink ? entry : folder).manifest.dependencies.clear();
    tree_.entries.try_emplace(entry.resolved, std::move(folder));
  }

  LockEntry ReadEntry(const std::vector<JsonView>& fields) const {
    const std::string id = fields[0].Text();
    const auto [name, source] = CutName(id);
    const auto found = std::ranges::find_if(fields, &JsonView::IsObject);
    const JsonView json = found == fields.end() ? JsonView() : *found;
    LockEntry entry{.manifest = ReadManifest(json, ManifestOwner::kPackage)};
    entry.manifest.name = name;

    if (std::string_view path = source; Consume(path, "workspace:") || Consume(path, "root:") ||
                                        (FolderIn(source) && Consume(path, "file:"))) {
      const std::optional<std::string> folder = OwnFolder("", path);
      entry.kind = Kind::kLink;
      entry.resolved = folder.value_or("");
      if (!folder) {
        Refuse(entry, source, OutsideOrigin());
      } else if (source.starts_with("file:") && copied_.contains(*folder)) {
        entry.kind = Kind::kCopy;
      } else if (source.starts_with("file:")) {
        entry.shared_peers = PeersIn(entry.manifest);
      }
    } else if (!Version::Parse(source)) {
      // bun's "link:" names a folder that was registered on the developer's machine.
      Refuse(entry, source, source.starts_with("link:") ? OutsideOrigin() : ForeignOrigin());
      if (source.starts_with("http")) entry.integrity = fields.back().Text();
    } else {
      entry.manifest.version = source;
      const std::string url = fields.size() > 1 ? fields[1].Text() : "";
      (url.ends_with(".tgz") ? entry.resolved : entry.tool_url) = url;
      if (fields.size() > 3) entry.integrity = fields[3].Text();
      if (json["bundled"].IsTrue()) entry.kind = Kind::kBundled;
    }
    return entry;
  }

  JsonView lock_;
  Declarations& declared_;
  const PathSet& copied_;
  LockTree tree_;
  /// By key, the folder whose node_modules holds what is nested under that key.
  std::map<std::string_view, std::string> folders_ = {{"", ""}};
};

Result<bool> UsesIsolatedLinker(JsonView lock, const Declarations& declared) {
  const ManagerSettings settings = TRY(ManagerSettings::Load(declared.files(), Tool::kBun));
  if (const Setting* linker = settings.Find("linker")) return linker->Text() == "isolated";
  // It is the default of workspaces that Bun 1.3 or later began.
  return lock["configVersion"].Integer() >= 1 && lock["workspaces"].Members().size() > 1;
}

/// Zero if `text` does not start with a comment.
std::size_t CommentSize(std::string_view text) {
  if (text.starts_with("//")) return Cut(text, "\n").first.size();
  if (!text.starts_with("/*")) return 0;
  const std::size_t end = text.find("*/", 2);
  return end == std::string_view::npos ? text.size() : end + 2;
}

std::size_t ClosingQuote(std::string_view text, std::size_t opening) {
  std::size_t i = opening + 1;
  while (i < text.size() && text[i] != '"') i += text[i] == '\\' ? 2 : 1;
  return i;
}

}  // namespace

std::string WithoutJsonExtensions(std::string_view text) {
  std::string json(text);
  std::optional<std::size_t> open_comma;
  std::size_t comment_end = 0;
  for (std::size_t i = 0; i < json.size(); ++i) {
    const char c = text[i];
    if (c == ' ' || c == '\t' || c == '\n') continue;
    if (i >= comment_end) comment_end = i + CommentSize(text.substr(i));
    if (i < comment_end) {
      json[i] = ' ';
      continue;
    }
    if (open_comma && (c == '}' || c == ']')) json[*open_comma] = ' ';
    open_comma = c == ',' ? std::optional(i) : std::nullopt;
    if (c == '"') i = ClosingQuote(text, i);
  }
  return json;
}

Result<LockTree> ReadBunLock(std::string_view text, Declarations& declared) {
  const JsonDocument lock = TRY(JsonDocument::Parse(WithoutJsonExtensions(text)));
  const std::int64_t version = lock["lockfileVersion"].Integer().value_or(-1);
  if (version < 0 || version > kNewestBunVersion) {
    return Error(Code::kBadInput, "its lockfileVersion is not one of 0 to {}", kNewestBunVersion);
  }
  declared.FallBackOn(lock.root());
  const bool is_isolated = TRY(UsesIsolatedLinker(lock.root(), declared));
  for (PathSet copied;;) {
    LockTree tree = TRY(BunReader(lock.root(), declared, copied).Read());
    if (is_isolated) {
      TRY(SharePeersWithDependants(tree));
      return tree;
    }
    if (!AddFoldersToCopy(tree, copied)) return tree;
  }
}

}  // namespace tidegate::npm
