// pnpm-lock.yaml names each instance of a package "name@version(peer)(peer)". Version 6 puts a
// slash before that and keeps the edges in "packages"; version 9 moves them to "snapshots".

#include <algorithm>

#include "core/npm/semver.h"
#include "core/text.h"
#include "core/yaml.h"
#include "resolver/npm/lockfiles/locations.h"
#include "resolver/npm/lockfiles/lock_graph.h"
#include "resolver/npm/lockfiles/readers.h"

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

/// The patch of a peer appears in the key too, but inside that peer's brackets.
bool IsPatched(std::string_view key) {
  return Cut(key, "(").second.starts_with("patch_hash=");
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

  if (resolution["repo"]) {
    Refuse(entry, resolution["repo"].Text(), "a git dependency");
  } else if (!is_release || resolution["type"] ||
             (!entry.resolved.empty() && !entry.resolved.starts_with("http"))) {
    Refuse(entry, resolution["tarball"].String().value_or(source));
  } else if (IsPatched(key) || json["patched"].IsTrue()) {
    Refuse(entry, key, kPatchOrigin);
  }
  return entry;
}

class PnpmReader {
 public:
  PnpmReader(JsonView lock, Declarations& declared)
      : lock_(lock), declared_(declared), tree_(declared.StartTree()) {}

  Result<LockTree> Read() && {
    AddInstances();
    if (lock_["importers"]) {
      for (const auto& [path, json] : lock_["importers"].Members()) ReadImporter(path, json);
    } else {
      ReadImporter(".", lock_);
    }
    for (const auto& [key, instance] : instances_) {
      // A member that is also injected as a copy keeps the edges that it has as a member.
      if (!instance.node->folder || instance.node->edges.empty()) Connect(instance);
    }
    declared_.CompareOverrides(lock_["overrides"], 2, tree_);
    tree_.has_rewritten_manifests = static_cast<bool>(lock_["pnpmfileChecksum"]);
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
    Node& node =
        resolution["type"].Text() == "directory"
            ? graph_.FolderOrRefusal(entry.manifest.name, "", resolution["directory"].Text())
            : graph_.Add(std::move(entry));
    instances_.insert_or_assign(std::string(key), Instance{&node, package, snapshot});
  }

  /// `reference` is a version with its suffixes, a whole key, or a link from `base`.
  const Node* Find(const std::string& name, std::string_view reference, std::string_view base) {
    if (Consume(reference, "link:")) return &graph_.FolderOrRefusal(name, base, reference);
    const std::string key = fmt::format("{}@{}", name, reference);
    for (const std::string& candidate : {key, "/" + key, std::string(reference)}) {
      const auto found = instances_.find(candidate);
      if (found != instances_.end()) return found->second.node;
    }
    return nullptr;
  }

  void ReadImporter(std::string_view path, JsonView json) {
    Node& node = graph_.FolderOrRefusal(path, "", path);
    if (!node.folder) return;
    for (const auto& [section, kind] : kSections) {
      for (const auto& [key, pin] : json[section].Members()) {
        const std::string name(key);
        node.entry.manifest.dependencies[name] = {pin["specifier"].Text(), kind};
        AddEdge(node, name, Find(name, pin["version"].Text(), *node.folder));
      }
    }
    declared_.Reconcile(*node.folder, node.entry.manifest, tree_);
  }

  void Connect(const Instance& instance) {
    for (const auto& [section, kind] : kSections) {
      // pnpm lays a package's fields over those of its snapshots.
      const JsonView holder = instance.package[section] ? instance.package : instance.snapshot;
      for (const auto& [key, reference] : holder[section].Members()) {
        const std::string name(key);
        const Node* target = Find(name, reference.Text(), "");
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

  void AddEdge(Node& from, const std::string& name, const Node* target) {
    if (target != nullptr) {
      from.edges[name] = target;
    } else {
      tree_.disagreements.push_back(
          fmt::format("it refers to a {} that it has no entry for", name));
    }
  }

  JsonView lock_;
  Declarations& declared_;
  LockTree tree_;
  LockGraph graph_;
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

}  // namespace

Result<LockTree> ReadPnpmLock(std::string_view text, Declarations& declared) {
  const JsonDocument lock = TRY(ParseDocument(text));
  const std::string version = lock["lockfileVersion"].Text();
  if (const std::string_view major = Cut(version, ".").first; major != "6" && major != "9") {
    return Error(Code::kBadInput, "it has lockfileVersion '{:.20}', and tidegate reads 6 and 9",
                 version);
  }
  declared.FallBackOn(lock.root());
  LockTree tree = TRY(PnpmReader(lock.root(), declared).Read());
  TRY(AddToolPackages(text, tree));
  TRY(AddConfigDependencies(declared, tree));
  return tree;
}

}  // namespace tidegate::npm
