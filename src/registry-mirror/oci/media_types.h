#pragma once

#include <string_view>

namespace tidegate::oci {

inline constexpr std::string_view kManifestType = "application/vnd.oci.image.manifest.v1+json";
inline constexpr std::string_view kIndexType = "application/vnd.oci.image.index.v1+json";
inline constexpr std::string_view kConfigType = "application/vnd.oci.image.config.v1+json";
/// Of the blob "{}", which stands where an artifact has no config.
inline constexpr std::string_view kEmptyType = "application/vnd.oci.empty.v1+json";
inline constexpr std::string_view kTarLayerType = "application/vnd.oci.image.layer.v1.tar";
inline constexpr std::string_view kErofsLayerType = "application/vnd.erofs.layer.v1";

inline constexpr std::string_view kDockerManifestType =
    "application/vnd.docker.distribution.manifest.v2+json";
inline constexpr std::string_view kDockerIndexType =
    "application/vnd.docker.distribution.manifest.list.v2+json";

}  // namespace tidegate::oci
