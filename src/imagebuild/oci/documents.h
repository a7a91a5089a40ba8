#pragma once

// The OCI documents that stand beside an image's own manifest. Each depends on its inputs alone.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_reader.h"
#include "imagebuild/oci_image.h"
#include "registry-mirror/oci/client.h"
#include "store/blob_store.h"

namespace tidegate {

Blob BlobOf(std::string_view bytes);
Json DescriptorOf(std::string_view media_type, const Blob& blob);
Json DescriptorOf(const oci::Manifest& manifest);
/// Code::kIntegrity if it is malformed, or larger than `max_bytes`.
Result<Blob> ReadDescriptor(JsonView descriptor, std::uint64_t max_bytes);

/// An image as Docker, Podman and Kubernetes take it.
struct TarForm {
  /// `layers` are the tar forms of the image's own.
  static Result<TarForm> Of(const BlobStore& blobs, const Image& image,
                            const std::vector<Blob>& layers);

  std::string config;
  oci::Manifest manifest;
};

/// Lists both forms. Clients take the first entry that suits them, so the tar form leads; the EROFS
/// form asks for the feature "erofs".
oci::Manifest IndexOfBothForms(const oci::Manifest& tar_form, const oci::Manifest& erofs_form);
/// Code::kBadInput if the index has none.
Result<Digest> ErofsFormIn(const oci::Manifest& index);
/// Refuses a manifest unless its layers are EROFS, and within the limits on a pulled image.
Result<Blob> ConfigOfErofsForm(const oci::Manifest& manifest);

/// A manifest that attaches one file to `subject`. Its config is kEmptyConfig.
oci::Manifest ArtifactOf(std::string_view media_type, const Blob& file,
                         const oci::Manifest& subject, const Json& annotations);
inline constexpr std::string_view kEmptyConfig = "{}";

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
