#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/dependency_path.h"
#include "core/npm/semver.h"
#include "core/npm/spec.h"
#include "resolver/npm/overrides.h"
#include "resolver/npm/resolve/source.h"

namespace tidegate::npm {

struct Node;

/// A spec, parsed once for all who write it.
struct Demand {
  std::string text;
  /// Nothing if it is nonsense.
  std::optional<Spec> spec;
  /// Nothing if any version will do.
  std::optional<Range> range;
};

/// One dependency of one placed package.
struct Need {
  bool IsPeer() const { return declared->IsPeer(); }
  bool IsOptionalPeer() const { return declared->kind == Dependency::Kind::kOptionalPeer; }
  /// Whether `node` would do, wherever it lies.
  bool Accepts(const Node& node) const;
  /// Whether what Node finds for it will do. Finding nothing will, if it is optional.
  bool IsMet() const;
  /// The folder of the project that it names, if it does.
  std::optional<std::string> Folder() const;
  Request ToRequest() const;

  Node* from = nullptr;
  std::string_view name;
  const Dependency* declared = nullptr;
  /// After overrides.
  const Demand* demand = nullptr;
  const OverrideRule* rule = nullptr;
  /// The overrides that hold below it.
  const OverrideRule* scope = nullptr;
  /// What Node finds. The graph keeps it current.
  Node* to = nullptr;

  /// It stays unmet: a peer that lost a conflict, or an optional package that cannot be had.
  bool is_waived = false;
  /// The source's answer, if that was a failure.
  PackagePtr failure;
};

/// A folder of the tree: a package, a link, or a folder of the project.
struct Node {
  Need* NeedFor(std::string_view dependency);
  Node* Child(std::string_view child) const;
  /// What Node finds under that name from here.
  Node* Find(std::string_view dependency) const;
  bool IsWithin(const Node& ancestor) const;
  /// Whether the two are the same release, or links to the same folder.
  bool IsSameAs(const Node& other) const;
  /// The nearest folder from here up that may hold `dependency`: none may hold its own peer.
  Node& DeepestHomeFor(std::string_view dependency);

  std::string name;
  PackagePtr package;
  const OverrideRule* scope = nullptr;
  /// The need that first brought it. Null for the root.
  const Need* cause = nullptr;
  Node* link = nullptr;
  bool is_project = false;
  bool is_pinned = false;
  /// Pinned, but to be chosen again.
  bool is_stale = false;
  /// These two are fixed by a package above, and never moved or replaced.
  bool is_bundled = false;
  bool is_shrinkwrapped = false;
  bool IsCarried() const { return is_bundled || is_shrinkwrapped; }

  // The graph sets the rest.
  bool is_placed = false;
  std::string path;
  /// Where Node looks next.
  Node* parent = nullptr;
  std::map<std::string_view, Node*> children;
  /// Sorted by name.
  std::vector<Need> needs;
  /// Oldest first. Some may be from nodes that have been taken out.
  std::vector<Need*> needed_by;
};

/// Through which packages each node came. Good until the tree changes.
DependencyPaths<const Node*> PathsToNodes();

/// Says who needs what on both sides, each as a chain from the project. `rival` is what stands in
/// the way of `need`, or null if that is not one package.
std::string DescribeConflict(const Need& need, const Node* rival);

/// The same, with the ways out.
Error ConflictError(const Need& need, const Node* rival);

}  // namespace tidegate::npm
