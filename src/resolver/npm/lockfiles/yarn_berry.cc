// Since yarn 2, yarn.lock is YAML that maps descriptors ("name@npm:range") to resolutions. Entries
// list dependencies as published, so resolutions and packageExtensions must be applied again.

#include <algorithm>

#include "core/limits.h"
#include "core/npm/semver.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "core/yaml.h"
#include "registry-mirror/url.h"
#include "resolver/npm/lockfiles/folder_copies.h"
#include "resolver/npm/lockfiles/locations.h"
#include "resolver/npm/lockfiles/lock_graph.h"
#include "resolver/npm/lockfiles/readers.h"

namespace tidegate::npm {
namespace {

using Node = LockGraph::Node;

constexpr std::uint64_t kOldestVersion = 4;
constexpr std::uint64_t kNewestBerryVersion = 10;

/// One spelling for a descriptor: without "npm:", or the parameters that bind it to a dependant.
std::string KeyOf(std::string_view name, std::string_view spec) {
  spec = Cut(spec, "::").first;
  Consume(spec, "npm:");
  return fmt::format("{}@{}", name,
                     spec.starts_with("patch:") ? PercentDecoded(spec) : std::string(spec));
}

/// The locator that a "patch:" source changes, which may have patches too.
std::string OriginalOf(std::string_view source) {
  Consume(source, "patch:");
  return PercentDecoded(Cut(source, "#").first);
}

/// yarn's own patches only teach a package about Plug'n'Play.
bool IsBuiltinPatch(std::string_view source) {
  const auto [original, patches] = Cut(Cut(source, "::").first, "#");
  return original.starts_with("patch:") && std::ranges::all_of(Split(patches, "&"), [](auto patch) {
           if (!Consume(patch, "optional!")) Consume(patch, "~");
           return patch.starts_with("builtin<compat/") && patch.ends_with('>');
         });
}

/// One of the parameters that follow "::" in a source.
std::string ParameterOf(std::string_view source, std::string_view name) {
  for (const std::string_view parameter : Words(Cut(source, "::").second, "&")) {
    const auto [key, value] = Cut(parameter, "=");
    if (PercentDecoded(key) == name) return PercentDecoded(value);
  }
  return {};
}

/// The folder that a relative path starts from: that of the package which the "locator" parameter
/// names. That may be a linked folder too, with a locator of its own.
std::string BaseOf(std::string_view source) {
  std::string path;
  std::string owner = ParameterOf(source, "locator");
  for (std::size_t depth = 0; depth < limits::kPathDepth; ++depth) {
    const std::string_view its_source = CutName(owner).second;
    std::string_view location = Cut(Cut(its_source, "::").first, "#").first;
    if (Consume(location, "workspace:")) return JoinPath(location, path);
    const std::optional<std::string> folder = FolderIn(location);
    if (!folder) break;
    path = JoinPath(*folder, path);
    owner = ParameterOf(its_source, "locator");
  }
  return path;
}

/// Such as "(os=darwin | os=linux) & !cpu=arm".
void ReadConditions(std::string_view conditions, Manifest& manifest) {
  for (std::string_view term : Words(conditions, " &|()")) {
    const std::string negation = Consume(term, "!") ? "!" : "";
    const auto [field, value] = Cut(term, "=");
    if (field == "os") manifest.os.push_back(negation + std::string(value));
    if (field == "cpu") manifest.cpu.push_back(negation + std::string(value));
    if (field == "libc") manifest.libc.push_back(negation + std::string(value));
  }
}

Manifest ReadManifest(std::string_view name, JsonView json) {
  Manifest manifest = Manifest::FromJson(json);
  manifest.name = name;
  for (auto& [key, dependency] : manifest.dependencies) {
    dependency.spec = std::string(PlainSpec(dependency.spec));
    if (json["dependenciesMeta"][key]["optional"].IsTrue()) {
      dependency.kind = Dependency::Kind::kOptional;
    }
  }
  ReadConditions(json["conditions"].Text(), manifest);
  return manifest;
}

/// A path starts at the project's folder after "~/", and otherwise in the package that names it.
void AddPatchFiles(std::string_view source, LockEntry& entry) {
  const std::string owner = ParameterOf(source, "locator");
  for (const std::string_view spelled : Words(Cut(Cut(source, "::").first, "#").second, "&")) {
    const std::string with_flags = PercentDecoded(spelled);
    std::string_view file = std::string_view(with_flags).substr(with_flags.rfind('!') + 1);
    if (Contains(file, "builtin<")) continue;
    const bool is_from_root = Consume(file, "~/");
    const std::optional<std::string> path = OwnFolder(is_from_root ? "" : BaseOf(source), file);
    if (path && (is_from_root || !CutName(owner).second.starts_with("npm:"))) {
      entry.patch_files.push_back(*path);
    } else {
      Refuse(entry, file, {"patched from outside the project"});
    }
  }
}

LockEntry ReleaseAt(std::string_view source, Manifest manifest, int depth = 0) {
  constexpr int kMostNestedPatches = 8;
  if (source.starts_with("patch:") && depth < kMostNestedPatches) {
    const std::string original = OriginalOf(source);
    const auto [its_name, its_source] = CutName(original);
    manifest.name = its_name;
    LockEntry patched = ReleaseAt(its_source, std::move(manifest), depth + 1);
    AddPatchFiles(source, patched);
    return patched;
  }
  LockEntry entry{.manifest = std::move(manifest), .tool_url = ParameterOf(source, "__archiveUrl")};
  if (std::string_view location = Cut(source, "::").first; Consume(location, "npm:")) {
    entry.manifest.version = location;
  } else {
    Refuse(entry, location);
  }
  return entry;
}

class BerryReader {
 public:
  explicit BerryReader(Declarations& declared) : declared_(declared), tree_(declared.StartTree()) {}

  Result<LockTree> Read(JsonView lock) && {
    for (const auto& [descriptors, json] : lock.Members()) {
      if (descriptors != "__metadata") TRY(AddEntry(descriptors, json));
    }
    if (!declared_.IsReconciled("")) {
      declared_.Reconcile("", graph_.Folder("").entry.manifest, tree_);
    }
    for (Node* node : dependants_) {
      Extend(node->entry.manifest);
      Connect(*node);
    }
    // What a patch starts from has an entry too, but is not installed for that.
    for (const std::string& original : patched_) {
      if (resolutions_.contains(original)) claimed_.insert(resolutions_.at(original));
    }
    AdoptUnclaimed();
    for (const JsonView json : builtin_patches_) NoteBuiltinPatch(json);
    TRY(LayOut(graph_, tree_));
    return std::move(tree_);
  }

 private:
  Status AddEntry(std::string_view descriptors, JsonView json) {
    const auto [name, source] = CutName(json["resolution"].String().value_or(""));
    if (source.empty()) {
      return Error(Code::kBadInput, "the entry '{:.300}' has no resolution", descriptors);
    }
    if (IsBuiltinPatch(source)) {
      builtin_patches_.push_back(json);
      return Ok{};
    }
    Node& node = AddNode(ReadManifest(name, json), source);
    for (const std::string_view descriptor : Split(descriptors, ",")) {
      const auto [key, spec] = CutName(Trim(descriptor));
      by_descriptor_[KeyOf(key, spec)] = &node;
    }
    resolutions_[json["resolution"].Text()] = &node;
    if (source.starts_with("patch:")) patched_.push_back(OriginalOf(source));
    dependants_.push_back(&node);
    return Ok{};
  }

  Node& AddNode(Manifest manifest, std::string_view source) {
    std::string_view location = Cut(source, "::").first;
    if (Consume(location, "workspace:")) {
      Node& node = graph_.FolderOrRefusal(manifest.name, "", location);
      node.entry.manifest = std::move(manifest);
      if (node.folder) declared_.Reconcile(*node.folder, node.entry.manifest, tree_);
      members_[node.entry.manifest.name] = &node;
      return node;
    }
    if (const std::optional<std::string> folder = FolderIn(Cut(location, "#").first)) {
      Node& node = graph_.FolderOrRefusal(
          manifest.name, "",
          folder->starts_with('/') ? *folder : JoinPath(BaseOf(source), *folder));
      return AddFolder(node, location, std::move(manifest));
    }
    return graph_.Add(ReleaseAt(source, std::move(manifest)));
  }

  Node& AddFolder(Node& node, std::string_view spec, Manifest manifest) {
    // yarn reads nothing in a folder that is only linked.
    const bool is_package = !spec.starts_with("link:");
    // A member that is also linked keeps what its package.json says.
    const bool is_member = node.folder && declared_.IsReconciled(*node.folder);
    if (!is_member && (is_package || node.entry.manifest.version.empty()))
      node.entry.manifest = manifest;
    if (node.folder && is_package) declared_.CompareFolder(*node.folder, manifest, tree_);
    if (!node.folder || !AsksForCopy(spec)) return node;
    Node*& copy = copies_[&node];
    if (copy == nullptr) {
      copy = &graph_.AddCopy(node, std::move(manifest));
      dependants_.push_back(&node);
    }
    return *copy;
  }

  /// The release is installed unpatched from its own entry. yarn installs it from this one, which
  /// could name another, or other dependencies.
  void NoteBuiltinPatch(JsonView json) {
    const std::string resolution = json["resolution"].Text();
    const auto [name, source] = CutName(resolution);
    const std::string original = OriginalOf(source);
    const auto [its_name, its_source] = CutName(original);
    Node node{.entry = ReleaseAt(its_source, ReadManifest(its_name, json))};
    if (its_name != name) Refuse(node.entry, original, {"another package than its entry names"});
    Connect(node);
    if (its_name != name || !resolutions_.contains(original)) {
      tree_.extraneous.emplace("", std::move(node.entry));
    }
  }

  void Extend(Manifest& manifest) const {
    for (const auto& [selector, extension] : declared_.settings()["packageExtensions"].Members()) {
      const auto [name, range] = CutName(selector);
      if (name == manifest.name &&
          Satisfies(manifest.version, PlainSpec(range), {.include_prerelease = true})) {
        manifest.dependencies.merge(ReadManifest(name, extension).dependencies);
      }
    }
  }

  /// The specs that resolutions put in place of `spec`, the most particular first.
  std::vector<std::string> Replacements(const Manifest& dependant, const std::string& name,
                                        std::string_view spec) const {
    std::vector<std::string> specs;
    if (!tree_.overrides.contains(name)) return specs;
    const auto matches = [](std::string_view step, std::string_view its_name,
                            std::string_view exactly) {
      const auto [step_name, range] = CutName(step);
      return step_name == its_name && (range.empty() || PlainSpec(range) == exactly);
    };
    for (const auto& [selector, replacement] : declared_.overrides()) {
      const std::vector<std::string> steps = SelectorSteps(selector);
      const bool names_parent = steps.size() > 1 && steps.front() != "**";
      if (!matches(steps.back(), name, spec) ||
          (names_parent && !matches(steps.front(), dependant.name, dependant.version))) {
        continue;
      }
      const bool is_particular = names_parent || steps.back() != name;
      specs.insert(is_particular ? specs.begin() : specs.end(),
                   declared_.Effective(name, replacement));
    }
    return specs;
  }

  const Node* Find(const Node& from, const std::string& name, const std::string& wanted) {
    std::vector<std::string> specs = Replacements(from.entry.manifest, name, wanted);
    if (specs.empty()) {
      if (const std::optional<std::string> folder = FolderIn(wanted); folder && from.Base()) {
        const Node& node = graph_.FolderOrRefusal(name, *from.Base(), *folder);
        return AsksForCopy(wanted) && copies_.contains(&node) ? copies_.at(&node) : &node;
      }
      specs.push_back(wanted);
    }
    for (std::string& spec : specs) {
      if (IsBuiltinPatch(spec)) spec = PercentDecoded(CutName(Cut(spec, "#").first).second);
      const auto found = by_descriptor_.find(KeyOf(name, spec));
      if (found != by_descriptor_.end()) return found->second;
    }
    const auto member = members_.find(name);
    return member != members_.end() && wanted.starts_with("workspace:") ? member->second : nullptr;
  }

  void Connect(Node& node) {
    for (const auto& [name, dependency] : node.entry.manifest.dependencies) {
      if (dependency.IsPeer()) continue;
      if (const Node* target = Find(node, name, dependency.spec)) {
        node.edges[name] = target;
        claimed_.insert(target);
      } else if (node.entry.kind != LockEntry::Kind::kForeign) {
        tree_.disagreements.push_back(fmt::format("{} needs {}@{}, but the lockfile has none",
                                                  node.entry.manifest.name, name,
                                                  WithoutSecrets(dependency.spec)));
      }
    }
  }

  /// yarn has packageExtensions of its own, so it may install what nothing here asks for. At the
  /// top that is judged, and kept only if some package's manifest names it. Members are linked
  /// there too.
  void AdoptUnclaimed() {
    Node& root = graph_.Folder("");
    for (const Node* node : dependants_) {
      const Manifest& manifest = node->entry.manifest;
      if (node == &root || node->original != nullptr || !IsFolderName(manifest.name)) continue;
      if (node->folder) {
        if (members_.contains(manifest.name)) root.edges.emplace(manifest.name, node);
      } else if (!claimed_.contains(node) && root.edges.emplace(manifest.name, node).second) {
        const Dependency edge{manifest.version, Dependency::Kind::kOptional};
        if (root.entry.manifest.dependencies.try_emplace(manifest.name, edge).second) {
          root.entry.doubted.insert(manifest.name);
        }
      }
    }
  }

  Declarations& declared_;
  LockTree tree_;
  LockGraph graph_;
  std::vector<Node*> dependants_;
  std::map<std::string, const Node*> by_descriptor_;
  std::map<std::string, const Node*> resolutions_;
  std::vector<std::string> patched_;
  std::vector<JsonView> builtin_patches_;
  std::map<std::string, const Node*> members_;
  std::set<const Node*> claimed_;
  /// By folder.
  std::map<const Node*, Node*> copies_;
};

}  // namespace

Result<LockTree> ReadYarnBerryLock(std::string_view text, Declarations& declared) {
  const JsonDocument lock = TRY(ParseYaml(text));
  const std::string version = lock["__metadata"]["version"].Text();
  if (const std::uint64_t number = ParseUnsigned(version).value_or(0);
      number < kOldestVersion || number > kNewestBerryVersion) {
    return Error(Code::kBadInput, "it has version '{:.20}', and tidegate reads {} to {}", version,
                 kOldestVersion, kNewestBerryVersion);
  }
  return BerryReader(declared).Read(lock.root());
}

}  // namespace tidegate::npm
