// pnpm-lock.yaml names each instance of a package "name@version(peer)(peer)". Version 6 puts a
// slash before that and keeps the edges in "packages"; version 9 moves them to "snapshots".

#include <fnmatch.h>

#include <algorithm>

#include "core/limits.h"
#include "core/npm/install_path.h"
#include "core/npm/semver.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/tree_path.h"
#include "core/yaml.h"
#include "resolver/npm/lockfiles/locations.h"
#include "resolver/npm/lockfiles/lock_graph.h"
#include "resolver/npm/lockfiles/patches.h"
#include "resolver/npm/lockfiles/readers.h"
#include "resolver/npm/manager_settings.h"

namespace tidegate::npm {
namespace {

using Node = LockGraph::Node;

constexpr std::pair<std::string_view, Dependency::Kind> kSections[] = {
    {"devDependencies", Dependency::Kind::kDev},
    {"dependencies", Dependency::Kind::kRegular},
    {"optionalDependencies", Dependency::Kind::kOptional}};

std::string_view WithoutSuffixes(std::string_view key) {
  return Cut(key, "(").first;
}

LockEntry ReadPackage(std::string_view key, JsonView json) {
  std::string_view id = WithoutSuffixes(key);
  Consume(id, "/");
  const auto [name, source] = CutName(id);
  const JsonView resolution = json["resolution"];
  LockEntry entry{.manifest = Manifest::FromJson(json),
                  .resolved = resolution["tarball"].Text(),
                  .integrity = resolution["integrity"].Text()};
  std::erase_if(entry.manifest.dependencies, [](auto& each) { return !each.second.IsPeer(); });
  if (entry.manifest.name.empty()) entry.manifest.name = name;
  const bool is_release = Version::Parse(source).has_value() && !id.starts_with("file:");
  if (is_release) entry.manifest.version = source;

  const std::string folder = resolution["path"] ? "path:" + resolution["path"].Text() : "";
  if (resolution["repo"]) {
    Refuse(entry, fmt::format("{}#{}", resolution["repo"].Text(), resolution["commit"].Text()),
           ForeignOrigin::Git());
    if (!folder.empty()) entry.resolved += "&" + folder;
  } else if (!is_release || resolution["type"] ||
             (!entry.resolved.empty() && !entry.resolved.starts_with("http"))) {
    Refuse(entry, resolution["tarball"].String().value_or(source));
    if (!folder.empty()) entry.resolved += "#" + folder;
  }
  return entry;
}

/// pnpm locks the Node that `devEngines.runtime` asks for, and downloads it from these URLs.
bool IsNodeItself(std::string_view key, JsonView resolution) {
  if (!Consume(key, "node@runtime:") || resolution["type"].Text() != "variations") return false;
  const std::string release = fmt::format("nodejs.org/download/release/v{}/", key);
  return Version::Parse(key) && std::ranges::all_of(resolution["variants"].Items(), [&](auto each) {
           std::string_view url = each["resolution"]["url"].String().value_or("");
           return each["resolution"]["type"].Text() == "binary" &&
                  (Consume(url, "https://unofficial-builds.") || Consume(url, "https://")) &&
                  Consume(url, release) && IsAlphanumericOr(url, "-.") && !Contains(url, "..");
         });
}

class PnpmReader {
 public:
  explicit PnpmReader(Declarations& declared) : declared_(declared), tree_(declared.StartTree()) {}

  /// Adds the lockfile that lies in the folder `base`.
  void Add(JsonView lock, const std::string& base) {
    lock_ = lock;
    base_ = base;
    instances_.clear();
    AddInstances();
    if (lock_["importers"]) {
      for (const auto& [path, json] : lock_["importers"].Members()) ReadImporter(path, json);
    } else {
      ReadImporter(".", lock_);
    }
    for (const auto& [key, instance] : instances_) Connect(instance);
    if (base.empty()) declared_.CompareOverrides(lock_["overrides"], 2, tree_);
    if (lock_["pnpmfileChecksum"]) tree_.has_rewritten_manifests = true;
  }

  Result<LockTree> Finish() && {
    for (const Node* copy : copies_) {
      if (!tree_.has_rewritten_manifests)
        declared_.CompareFolder(*copy->Base(), copy->entry.manifest, tree_);
      // A member keeps what it has as a member. Any other folder is like its first copy.
      Node& folder = graph_.Folder(*copy->Base());
      if (declared_.IsReconciled(*copy->Base()) || !folder.edges.empty()) continue;
      folder.entry.manifest = copy->entry.manifest;
      folder.edges = copy->edges;
    }
    TRY(LayOut(graph_, tree_));
    return std::move(tree_);
  }

 private:
  struct Instance {
    Node* node;
    JsonView package;
    JsonView snapshot;
  };

  void AddInstances() {
    const auto members = lock_["packages"].Members();
    const std::map<std::string_view, JsonView> packages(members.begin(), members.end());
    std::set<std::string_view> instantiated;
    for (const auto& [key, snapshot] : lock_["snapshots"].Members()) {
      const auto package = packages.find(WithoutSuffixes(key));
      AddInstance(key, package == packages.end() ? JsonView() : package->second, snapshot);
      instantiated.insert(WithoutSuffixes(key));
    }
    for (const auto& [key, json] : packages) {
      if (!instantiated.contains(key)) AddInstance(key, json, json);
    }
  }

  void AddInstance(std::string_view key, JsonView package, JsonView snapshot) {
    LockEntry entry = ReadPackage(key, package);
    const JsonView resolution = package["resolution"];
    Node* node = nullptr;
    if (resolution["type"].Text() == "directory") {
      node = &graph_.FolderOrRefusal(entry.manifest.name, base_, resolution["directory"].Text());
      if (node->folder) node = copies_.emplace_back(&graph_.AddCopy(*node, entry.manifest));
    } else if (IsNodeItself(key, resolution)) {
      has_node_ = true;
      return;
    } else {
      node = &graph_.Add(std::move(entry));
    }
    instances_.insert_or_assign(std::string(key), Instance{node, package, snapshot});
  }

  /// `reference` is a version with its suffixes, a whole key, or a link from `base`.
  const Node* Find(const std::string& name, std::string_view reference, std::string_view base) {
    if (Consume(reference, "link:")) {
      const Node* excluded = FindExcludedLink(base, reference);
      return excluded != nullptr ? excluded : &graph_.FolderOrRefusal(name, base, reference);
    }
    const std::string key = fmt::format("{}@{}", name, reference);
    for (const std::string& candidate : {key, "/" + key, std::string(reference)}) {
      const auto found = instances_.find(candidate);
      if (found != instances_.end()) return found->second.node;
    }
    return nullptr;
  }

  /// A peer that is an excluded link is given by the link's own place, in a member's node_modules.
  const Node* FindExcludedLink(std::string_view base, std::string_view relative) const {
    const std::string path = ResolvePath(base, relative).value_or("");
    const std::optional<InstallPath> place = InstallPath::Parse(path);
    const auto owner =
        place ? graph_.folders().find(std::string(place->owner)) : graph_.folders().end();
    if (owner == graph_.folders().end()) return nullptr;
    const auto edge = owner->second->edges.find(place->name);
    return edge != owner->second->edges.end() && edge->second->folder ? edge->second : nullptr;
  }

  /// With `excludeLinksFromLockfile`, only package.json has a member's links.
  void AddExcludedLinks(Node& node) {
    const auto member = declared_.members().find(*node.folder);
    if (member == declared_.members().end()) return;
    for (const auto& [name, dependency] : declared_.ManifestOf(member->second).dependencies) {
      if (dependency.IsPeer() || node.entry.manifest.dependencies.contains(name)) continue;
      const auto replaced = declared_.overrides().find(name);
      const bool is_replaced = replaced != declared_.overrides().end();
      std::string_view spec = is_replaced ? replaced->second : dependency.spec;
      const Node* target = Consume(spec, "link:") ? &graph_.FolderOrRefusal(
                                                        name, is_replaced ? "" : *node.folder, spec)
                                                  : FindMember(name, spec);
      if (target == nullptr) continue;
      node.entry.manifest.dependencies[name] = dependency;
      node.edges[name] = target;
    }
  }

  /// The one that `linkWorkspacePackages` would link for a range.
  const Node* FindMember(const std::string& name, std::string_view range) {
    for (const auto& [path, member] : declared_.members()) {
      if (member.manifest.name == name &&
          (range == "*" || Satisfies(member.manifest.version, range)))
        return &graph_.Folder(path);
    }
    return nullptr;
  }

  void DropIgnoredOptionals(Node& node) const {
    const std::vector<std::string> ignored = lock_["ignoredOptionalDependencies"].Strings();
    std::erase_if(node.entry.manifest.dependencies, [&](const auto& each) {
      if (node.edges.contains(each.first)) return false;
      const auto matches = [&](const std::string& pattern) {
        return fnmatch(pattern.c_str(), each.first.c_str(), 0) == 0;
      };
      return each.second.IsOptional() && std::ranges::any_of(ignored, matches);
    });
  }

  void ReadImporter(std::string_view path, JsonView json) {
    Node& node = graph_.FolderOrRefusal(path, base_, path);
    if (!node.folder) return;
    for (const auto& [section, kind] : kSections) {
      for (const auto& [key, pin] : json[section].Members()) {
        const std::string name(key);
        if (IsRuntime(name, pin["version"].Text())) continue;
        node.entry.manifest.dependencies[name] = {pin["specifier"].Text(), kind};
        AddEdge(node, name, Find(name, pin["version"].Text(), *node.folder));
      }
    }
    if (lock_["settings"]["excludeLinksFromLockfile"].IsTrue()) AddExcludedLinks(node);
    declared_.Reconcile(*node.folder, node.entry.manifest, tree_);
    DropIgnoredOptionals(node);
  }

  void Connect(const Instance& instance) {
    for (const auto& [section, kind] : kSections) {
      // pnpm lays a package's fields over those of its snapshots.
      const JsonView holder = instance.package[section] ? instance.package : instance.snapshot;
      for (const auto& [key, reference] : holder[section].Members()) {
        const std::string name(key);
        if (IsRuntime(name, reference.Text())) continue;
        const Node* target = Find(name, reference.Text(), base_);
        std::string spec = "*";
        if (target != nullptr && target->entry.kind == LockEntry::Kind::kRegistry) {
          const Manifest& held = target->entry.manifest;
          spec = held.name == name ? held.version : "npm:" + held.name + "@" + held.version;
        }
        // A peer is listed here too, once it is resolved, and stays a peer.
        instance.node->entry.manifest.dependencies.try_emplace(name, Dependency{spec, kind});
        AddEdge(*instance.node, name, target);
      }
    }
  }

  /// The image has a Node of its own.
  bool IsRuntime(std::string_view name, std::string_view reference) const {
    return has_node_ && name == "node" && reference.starts_with("runtime:");
  }

  void AddEdge(Node& from, const std::string& name, const Node* target) {
    if (target != nullptr) {
      from.edges[name] = target;
    } else {
      tree_.disagreements.push_back(
          fmt::format("it refers to a {} that it has no entry for", name));
    }
  }

  Declarations& declared_;
  LockTree tree_;
  LockGraph graph_;
  std::vector<Node*> copies_;
  bool has_node_ = false;
  /// The lockfile that is being added, its folder, and what it names.
  JsonView lock_;
  std::string base_;
  std::map<std::string, Instance> instances_;
};

/// pnpm never writes such a key, but would read fields through it that are not seen here.
bool HasMergeKey(JsonView json) {
  return std::ranges::any_of(json.Members(), [](const auto& member) {
    return member.first == "<<" || HasMergeKey(member.second);
  });
}

Result<JsonDocument> ParseDocument(std::string_view text) {
  JsonDocument document = TRY(ParseYaml(text));
  if (HasMergeKey(document.root())) return Error(Code::kBadInput, "it has a YAML merge key, '<<'");
  return document;
}

/// A document before the last pins pnpm itself and its plugins, which only pnpm installs.
Status AddToolPackages(std::string_view text, LockTree& tree) {
  const std::size_t end = text.find("\n---\n");
  if (end == std::string_view::npos) return Ok{};
  const JsonDocument first = TRY(ParseDocument(text.substr(0, end + 1)));
  for (const auto& [key, json] : first["packages"].Members()) {
    tree.extraneous.emplace("", ReadPackage(key, json))->second.left_out = true;
  }
  return CheckPackageCount(tree.extraneous.size());
}

/// pnpm 10 pins these in its settings alone, as "VERSION+HASH".
Status AddConfigDependencies(const Declarations& declared, LockTree& tree) {
  for (const auto& [name, json] : declared.ConfigDependencies()) {
    const std::string pin = (json.IsObject() ? json["integrity"] : json).Text();
    const auto [version, integrity] = Cut(pin, "+");
    // Later versions may give a range, and pin it in the lockfile's first document.
    if (integrity.empty() && !Version::Parse(version)) continue;
    LockEntry entry{.resolved = json["tarball"].Text(), .integrity = std::string(integrity)};
    entry.manifest.name = name;
    entry.manifest.version = version;
    entry.left_out = true;
    if (!entry.resolved.empty() && !entry.resolved.starts_with("http"))
      Refuse(entry, json["tarball"].Text());
    tree.extraneous.emplace("", std::move(entry));
  }
  return CheckPackageCount(tree.extraneous.size());
}

Result<JsonDocument> ParseLockfile(std::string_view text) {
  JsonDocument lock = TRY(ParseDocument(text));
  const std::string version = lock["lockfileVersion"].Text();
  if (const std::string_view major = Cut(version, ".").first; major != "6" && major != "9") {
    return Error(Code::kBadInput, "it has lockfileVersion '{:.20}', and tidegate reads 6 and 9",
                 version);
  }
  return lock;
}

/// With `sharedWorkspaceLockfile: false`, each member has a lockfile of its own.
Status AddMembersLockfiles(const Declarations& declared, PnpmReader& reader) {
  const ProjectFiles& files = declared.files();
  if (!TRY(ManagerSettings::Load(files, Tool::kPnpm)).IsOff("shared-workspace-lockfile"))
    return Ok{};
  for (const auto& [path, member] : declared.members()) {
    if (declared.IsReconciled(path)) continue;
    const std::string file = JoinPath(path, "pnpm-lock.yaml");
    const std::optional<std::string> text = TRY(files.read(file, limits::kProjectFileBytes));
    if (!text) continue;
    TRY(CheckNoConflictMarkers(*text).While(file).Hint("finish the merge"));
    const JsonDocument lock = TRY(ParseLockfile(WithoutBom(*text)).While(file));
    reader.Add(lock.root(), path);
  }
  return Ok{};
}

}  // namespace

Result<LockTree> ReadPnpmLock(std::string_view text, Declarations& declared) {
  const JsonDocument lock = TRY(ParseLockfile(text));
  declared.FallBackOn(lock.root());
  PnpmReader reader(declared);
  reader.Add(lock.root(), "");
  TRY(AddMembersLockfiles(declared, reader));
  LockTree tree = TRY(std::move(reader).Finish());
  tree.patches = RecordedPatches(lock["patchedDependencies"], tree.format);
  TRY(AddToolPackages(text, tree));
  TRY(AddConfigDependencies(declared, tree));
  return tree;
}

}  // namespace tidegate::npm
