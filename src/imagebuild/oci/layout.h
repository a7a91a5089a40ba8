#pragma once

#include <string_view>

#include "registry-mirror/oci/client.h"
#include "store/blob_store.h"

namespace tidegate {

/// A folder in the OCI image layout, locked against other writers while this lives.
class OciLayout {
 public:
  /// The folder must be new, empty or already a layout, whose other images are kept.
  static Result<OciLayout> Open(const Path& folder);

  BlobStore blobs() const { return {folder_ / "blobs/sha256", folder_}; }
  /// Stores a manifest whose blobs are there, and moves `tag` to it.
  Status Add(const oci::Manifest& manifest, std::string_view tag) const;

 private:
  OciLayout(Path folder, UniqueFd lock) : folder_(std::move(folder)), lock_(std::move(lock)) {}

  Path folder_;
  UniqueFd lock_;
};

}  // namespace tidegate
