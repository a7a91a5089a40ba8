#pragma once

#include <string>
#include <vector>

#include "registry-mirror/oci/client.h"

namespace tidegate {

/// What a container image's manifest and config say about its root filesystem.
struct BaseManifest {
  struct Layer {
    Digest digest;
    std::uint64_t size_bytes = 0;
    /// Of the tar inside.
    Digest diff_id;
  };

  /// Of an image for linux/amd64, or of the first such image in an index. Each document is checked
  /// against the digest that led to it.
  static Result<BaseManifest> Fetch(const oci::Client& client, const oci::Manifest& top);

  /// Lowest first.
  std::vector<Layer> layers;
  std::vector<std::string> environment;
};

}  // namespace tidegate
