#pragma once

// Splits one ecosystem's files into layers, so that images which differ in a few packages share
// the rest.
//
// Packages are sorted into classes by size. Each class is halved, by one bit after another of the
// hash of their names, until every part fits its class's limit. So a package changes only the layer
// that it falls into, and small packages, which are most of those added, lie in small layers.
//
// Hashing alone spreads a package's small dependencies over large layers. Grouping by the direct
// dependency that brings a package in did as well only with more layers, and needs the graph.
// Appending a layer for each install would make the digest depend on history.

#include <cstddef>
#include <string>
#include <vector>

#include "imagebuild/file_tree.h"

namespace tidegate {

/// The files and folders that go into one layer together.
struct PackagePaths {
  /// Should stay the same from one version to the next.
  std::string name;
  /// From the root. One may lie below another package's, and need not exist.
  std::vector<std::string> paths;
};

/// Container engines take about 120 layers, and each costs a little at every start.
inline constexpr std::size_t kMostLayersOfAnEcosystem = 40;

/// Trees that give `root` when stacked in any order, since they share only folders. The last has
/// all that is no package's, which for a small tree is everything.
std::vector<FileTree> SplitIntoLayers(FileTree root, const std::vector<PackagePaths>& packages);

}  // namespace tidegate
