#pragma once

#include <string>
#include <vector>

#include "core/json_reader.h"
#include "store/blob_store.h"

namespace tidegate {

/// What a container image's manifest and config say about its root filesystem.
struct BaseManifest {
  struct Layer {
    Blob blob;
    /// Of the tar inside.
    Digest diff_id;
  };

  /// The first entry for linux/amd64.
  static Result<Digest> ChooseFromIndex(JsonView index);
  /// Refuses the manifest of anything but a container image.
  static Result<Blob> ConfigOf(JsonView manifest);
  /// Refuses an image for another platform, and layers that are no tars or pass the limits.
  static Result<BaseManifest> Read(JsonView manifest, JsonView config);

  /// Lowest first.
  std::vector<Layer> layers;
  std::vector<std::string> environment;
};

}  // namespace tidegate
