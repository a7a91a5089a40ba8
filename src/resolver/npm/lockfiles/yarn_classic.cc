// Version 1 of yarn.lock maps each "name@range" to a release. It says nothing of the project's own
// folders, of peers or of platforms.

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/integrity.h"
#include "core/json_reader.h"
#include "core/npm/semver.h"
#include "core/npm/spec.h"
#include "core/result.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "registry-mirror/url.h"
#include "resolver/npm/lockfiles/folder_copies.h"
#include "resolver/npm/lockfiles/locations.h"
#include "resolver/npm/lockfiles/lock_graph.h"
#include "resolver/npm/lockfiles/readers.h"

namespace tidegate::npm {
namespace {

/// One top-level block of a version 1 yarn.lock, whose syntax only resembles YAML.
struct YarnBlock {
  using Fields = std::map<std::string, std::string>;

  /// Each "name@range" that it answers. Never empty.
  std::vector<std::string> patterns;
  Fields fields;
  std::map<std::string, Fields> sections;
};

/// Bare words and JSON strings, between spaces and commas. Nothing if a string is malformed.
std::optional<std::vector<std::string>> Tokens(std::string_view line) {
  std::vector<std::string> tokens;
  while (!line.empty()) {
    std::size_t end = 1;
    if (line.front() == '"') {
      while (end < line.size() && line[end] != '"') end += line[end] == '\\' ? 2 : 1;
      if (end++ >= line.size()) return std::nullopt;
      const std::string_view quoted = line.substr(0, end);
      if (!Contains(quoted, "\\")) {
        tokens.emplace_back(quoted.substr(1, end - 2));
      } else if (const Result<JsonDocument> json = JsonDocument::Parse(quoted)) {
        tokens.push_back(json->root().Text());
      } else {
        return std::nullopt;
      }
    } else if (line.front() != ' ' && line.front() != ',') {
      end = std::min(line.find_first_of(" ,"), line.size());
      tokens.emplace_back(line.substr(0, end));
    }
    line.remove_prefix(end);
  }
  return tokens;
}

/// A syntax error names its line.
Result<std::vector<YarnBlock>> ParseYarnBlocks(std::string_view text) {
  std::vector<YarnBlock> blocks;
  YarnBlock::Fields* section = nullptr;
  std::size_t number = 0;
  for (const std::string_view line : Split(text, "\n")) {
    ++number;
    std::string_view content = Trim(line);
    if (content.empty() || content.starts_with('#')) continue;
    const std::size_t indent = line.find_first_not_of(' ');
    const bool opens = content.ends_with(':');
    if (opens) content.remove_suffix(1);
    const std::vector<std::string> tokens = Tokens(content).value_or(std::vector<std::string>());

    if (indent == 0 && opens && !tokens.empty()) {
      blocks.push_back({.patterns = tokens});
      section = nullptr;
    } else if (indent == 2 && !blocks.empty() && opens && tokens.size() == 1) {
      section = &blocks.back().sections[tokens[0]];
    } else if (indent == 2 && !blocks.empty() && !opens && tokens.size() == 2) {
      blocks.back().fields[tokens[0]] = tokens[1];
      section = nullptr;
    } else if (indent == 4 && section != nullptr && !opens && tokens.size() == 2) {
      (*section)[tokens[0]] = tokens[1];
    } else {
      return Error(Code::kBadInput, "not a valid yarn.lock: line {} is malformed", number);
    }
  }
  return blocks;
}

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
    // Connecting a folder can bring another.
    for (std::size_t next = 0; next < dependants_.size();) Connect(*dependants_[next++]);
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
      if (node == nullptr && FolderIn(spec)) node = &AddFolder(name, "", spec, &entry.manifest);
    }
    if (node == nullptr) node = dependants_.emplace_back(&graph_->Add(std::move(entry)));
    for (const std::string& pattern : block.patterns) by_pattern_[pattern] = node;
  }

  /// What a spec that names a folder leads to from `base`. `locked` is its entry, if this is one.
  Node& AddFolder(std::string_view name, std::string_view base, std::string_view spec,
                  const Manifest* locked = nullptr) {
    Node& node = graph_->FolderOrRefusal(name, base, *FolderIn(spec));
    const bool is_copied = node.folder && AsksForCopy(spec);
    if (is_copied && copies_.contains(&node)) return *copies_.at(&node);
    // yarn reads a copy's package.json at each install. Its entry has no peers, and gives the
    // folders that it needs as paths in the cache of whoever wrote it.
    std::optional<Manifest> manifest = is_copied ? declared_.PackageIn(*node.folder) : std::nullopt;
    if (!manifest && locked != nullptr) manifest = *locked;
    if (!manifest) return node;
    if (!node.folder || !(declared_.members().contains(*node.folder) || copies_.contains(&node))) {
      node.entry.manifest = *manifest;
      dependants_.push_back(&node);
    }
    if (!is_copied) return node;
    return *(copies_[&node] = dependants_.emplace_back(&graph_->AddCopy(node, *manifest)));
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
    if (from.Base() && FolderIn(spec)) return &AddFolder(name, *from.Base(), spec);
    if (const auto found = by_pattern_.find(name + "@" + spec); found != by_pattern_.end()) {
      return found->second;
    }
    return is_member && (spec == "*" || spec.starts_with("workspace:")) ? member->second : nullptr;
  }

  void Connect(Node& node) {
    // Find() may give the node another manifest.
    const auto dependencies = node.entry.manifest.dependencies;
    for (const auto& [name, dependency] : dependencies) {
      if (dependency.IsPeer()) continue;
      if (const Node* target = Find(node, name, dependency.spec)) {
        node.edges[name] = target;
      } else if (!dependency.IsOptional() && node.entry.kind != LockEntry::Kind::kForeign &&
                 node.original == nullptr) {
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
  /// By folder.
  std::map<const Node*, Node*> copies_;
};

}  // namespace

Result<LockTree> ReadYarnClassicLock(std::string_view text, Declarations& declared) {
  return ClassicReader(declared).Read(TRY(ParseYarnBlocks(text)));
}

}  // namespace tidegate::npm
