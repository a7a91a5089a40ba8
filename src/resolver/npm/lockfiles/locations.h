#pragma once

// What lockfiles say about where packages come from and where they go.

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "resolver/npm/lock_tree.h"

namespace tidegate::npm {

inline ForeignOrigin OutsideOrigin() {
  return {"a folder outside the project"};
}

/// "@scope/name@rest" taken apart, whatever the rest holds.
std::pair<std::string_view, std::string_view> CutName(std::string_view text);

/// Whether a package can be installed in a node_modules under this name.
bool IsFolderName(std::string_view name);

/// The clean path of the project's folder that `relative` leads to from `base`. Nothing if that is
/// outside the project, or in a node_modules.
std::optional<std::string> OwnFolder(std::string_view base, std::string_view relative);

/// The path in a "file:", "link:" or "portal:" spec that names a folder.
std::optional<std::string> FolderIn(std::string_view spec);

/// Without the "npm:" that yarn puts before a plain range. An alias keeps it.
std::string_view PlainSpec(std::string_view spec);

/// Marks an entry that cannot be honoured. An empty `origin` is worked out from `source`.
void Refuse(LockEntry& entry, std::string_view source, ForeignOrigin origin = {});

/// Adds an entry that has no place in the tree, at a path where nothing finds it. It is judged by
/// name, or refused if it is foreign, but never installed.
LockEntry& SetAside(LockTree& tree, LockEntry entry);

Status CheckPackageCount(std::size_t count);
Error Malformed(std::string_view entry);

}  // namespace tidegate::npm
