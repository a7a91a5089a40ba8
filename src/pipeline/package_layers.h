#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "imagebuild/layer_split.h"
#include "pipeline/layers.h"

namespace tidegate {

/// A layer that is stored already, or else files that are to become one or more.
struct InstalledFiles {
  std::optional<Blob> stored;
  FileTree files;
  /// Where its packages lie, by which it is split.
  std::vector<PackagePaths> packages;
  std::uint16_t owner = kSandboxUid;
};

struct PackageLayers {
  /// Lowest first. Whole only if nothing is `unopened`.
  std::vector<Blob> blobs;
  /// The releases whose archives a layer needed, and which could not be fetched or verified.
  std::map<Release, Error> unopened;
};

/// Splits the files into layers, and writes those that are not stored. No other archive is opened.
Result<PackageLayers> StorePackageLayers(const Store& store, const AdmittedSet& admitted,
                                         std::vector<InstalledFiles> installed);

}  // namespace tidegate
