#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/json_writer.h"
#include "core/package_id.h"
#include "store/blob_store.h"

namespace tidegate {

struct ImagePackage {
  Release release;
  /// Of its archive, as a Subresource Integrity string. Empty if it came inside another package.
  std::string integrity;
  auto operator<=>(const ImagePackage&) const = default;
};

/// All that an image's digest covers. It holds no time, verdict, URL or host path.
struct ImageContents {
  /// Lowest first.
  std::vector<Blob> layers;
  std::vector<std::string> environment;
  /// Sorted.
  std::vector<ImagePackage> packages;
  /// Of the lockfile's pins, to tell whether a folder still matches the image.
  std::string lock_fingerprint;
  /// Releases whose install scripts were not run.
  std::vector<std::string> skipped_scripts;
};

struct Image {
  std::vector<Digest> Blobs() const;

  /// Of the OCI manifest.
  Digest digest;
  Digest config;
  ImageContents contents;
};

Json ToJson(const ImagePackage& package);

/// Stores an OCI config and manifest over layers that are already stored.
Result<Image> WriteImage(const BlobStore& blobs, ImageContents contents);
/// Checks the manifest and config against their digests, but does not open the layers.
Result<Image> ReadImage(const BlobStore& blobs, const Digest& digest);

}  // namespace tidegate
