// Version 1 of yarn.lock maps each "name@range" to a release. It says nothing of the project's own
// folders, of peers or of platforms.

#include "core/integrity.h"
#include "core/npm/range.h"
#include "core/npm/spec.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "registry-mirror/url.h"
#include "resolver/npm/lockfiles/locations.h"
#include "resolver/npm/lockfiles/lock_graph.h"
#include "resolver/npm/lockfiles/readers.h"
#include "resolver/npm/lockfiles/yarn_classic_syntax.h"

namespace tidegate::npm {
namespace {

using Node = LockGraph::Node;

LockEntry ReadEntry(YarnBlock& block) {
  const std::string& resolved = block.fields["resolved"];
  LockEntry entry{.manifest = {.name = std::string(CutName(block.patterns.front()).first),
                               .version = block.fields["version"]},
                  .resolved = resolved,
                  .integrity = block.fields["integrity"]};
  if (const auto sha1 = Hash::FromHex(HashAlgorithm::kSha1, Cut(resolved, "#").second);
      sha1 && entry.integrity.empty()) {
    entry.integrity = Integrity(*sha1).ToString();
  }
  for (const auto& [name, spec] : block.sections["dependencies"]) {
    entry.manifest.dependencies[name] = {spec};
  }
  for (const auto& [name, spec] : block.sections["optionalDependencies"]) {
    entry.manifest.dependencies[name] = {spec, Dependency::Kind::kOptional};
  }

  if (!resolved.empty() && !resolved.starts_with("http")) Refuse(entry, resolved);
  for (const std::string& pattern : block.patterns) {
    const std::string_view text = CutName(pattern).second;
    const Result<Spec> spec = Spec::Parse(text);
    if (spec && !spec->alias_of.empty()) entry.manifest.name = spec->alias_of;
    if (spec && !spec->IsFromRegistry()) {
      Refuse(entry, resolved.empty() ? text : resolved, OriginOf(*spec));
    }
  }
  return entry;
}

class ClassicReader {
 public:
  explicit ClassicReader(Declarations& declared)
      : declared_(declared), tree_(declared.StartTree()) {}

  Result<LockTree> Read(std::vector<YarnBlock> blocks) && {
    for (YarnBlock& block : blocks) AddBlock(block);
    for (const auto& [path, member] : declared_.members()) {
      Node& node = graph_->Folder(path);
      // The lockfile has no record of a member that could differ.
      node.entry.manifest = declared_.ManifestOf(member);
      declared_.Reconcile(path, node.entry.manifest, tree_);
      if (!path.empty() && !member.manifest.name.empty()) members_[member.manifest.name] = &node;
      dependants_.push_back(&node);
    }
    for (Node* node : dependants_) Connect(*node);
    CompareResolutions();
    // yarn links every member at the top, whether or not anything depends on it.
    graph_->Folder("").edges.insert(members_.begin(), members_.end());
    TRY(LayOut(*graph_, tree_));
    tree_.graph = graph_;
    return std::move(tree_);
  }

 private:
  void AddBlock(YarnBlock& block) {
    LockEntry entry = ReadEntry(block);
    Node* node = nullptr;
    for (const std::string& pattern : block.patterns) {
      const auto [name, spec] = CutName(pattern);
      if (const std::optional<std::string> folder = FolderIn(spec); folder && node == nullptr) {
        node = &graph_->FolderOrRefusal(name, "", *folder);
        node->entry.manifest = entry.manifest;
      }
    }
    if (node == nullptr) node = &graph_->Add(std::move(entry));
    for (const std::string& pattern : block.patterns) by_pattern_[pattern] = node;
    dependants_.push_back(node);
  }

  /// yarn locks the pattern of each resolution, whether or not anything needs that name.
  void CompareResolutions() {
    for (const auto& [selector, spec] : declared_.overrides()) {
      const std::string name = SelectorSteps(selector).back();
      if (name.find('@', 1) != std::string::npos || !Range::Parse(spec) ||
          members_.contains(name) || by_pattern_.contains(fmt::format("{}@{}", name, spec))) {
        continue;
      }
      tree_.disagreements.push_back(
          fmt::format("the lockfile was not written with {} overridden to {}", selector, spec));
    }
  }

  const Node* Find(const Node& from, const std::string& name, const std::string& spec) {
    const auto member = members_.find(name);
    const bool is_member = member != members_.end();
    if (is_member && Satisfies(member->second->entry.manifest.version, spec)) return member->second;
    if (const std::optional<std::string> folder = FolderIn(spec); folder && from.folder) {
      return &graph_->FolderOrRefusal(name, *from.folder, *folder);
    }
    if (const auto found = by_pattern_.find(name + "@" + spec); found != by_pattern_.end()) {
      return found->second;
    }
    return is_member && (spec == "*" || spec.starts_with("workspace:")) ? member->second : nullptr;
  }

  void Connect(Node& node) {
    for (const auto& [name, dependency] : node.entry.manifest.dependencies) {
      if (dependency.IsPeer()) continue;
      if (const Node* target = Find(node, name, dependency.spec)) {
        node.edges[name] = target;
      } else if (!dependency.IsOptional() && node.entry.kind != LockEntry::Kind::kForeign) {
        tree_.disagreements.push_back(fmt::format(
            "{} needs {}@{}, but the lockfile has none",
            node.folder ? JoinPath(*node.folder, "package.json") : node.entry.manifest.name, name,
            WithoutSecrets(dependency.spec)));
      }
    }
  }

  Declarations& declared_;
  LockTree tree_;
  std::shared_ptr<LockGraph> graph_ = std::make_shared<LockGraph>();
  std::vector<Node*> dependants_;
  std::map<std::string, const Node*> by_pattern_;
  std::map<std::string, const Node*> members_;
};

}  // namespace

Result<LockTree> ReadYarnClassicLock(std::string_view text, Declarations& declared) {
  return ClassicReader(declared).Read(TRY(ParseYarnBlocks(text)));
}

}  // namespace tidegate::npm
