#include "imagebuild/base/base_manifest.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "core/text.h"
#include "registry-mirror/oci/media_types.h"
#include "verifier/base/layer_archive.h"

namespace tidegate {
namespace {

constexpr const char* kPlatformHint = "choose a base that is published for linux/amd64";

std::string PlatformOf(JsonView json) {
  const std::string variant = json["variant"].Text();
  return fmt::format("{:.20}/{:.20}{}{:.20}", json["os"].Text(), json["architecture"].Text(),
                     variant.empty() || variant == "v1" ? "" : "/", variant == "v1" ? "" : variant);
}

bool IsOurPlatform(JsonView json) {
  return PlatformOf(json) == "linux/amd64";
}

/// Not the foreign kinds, which are to be fetched from wherever the image says.
bool IsTarLayer(std::string_view type) {
  constexpr std::array kEndings = {"", "+gzip", "+zstd", ".gzip", ".zstd"};
  return (Consume(type, oci::kTarLayerType) ||
          Consume(type, "application/vnd.docker.image.rootfs.diff.tar")) &&
         std::ranges::count(kEndings, type) > 0;
}

Result<Blob> BlobIn(JsonView descriptor, std::uint64_t max_bytes, std::string_view what) {
  const Digest digest = TRY(Digest::Parse(descriptor["digest"].Text()));
  const std::int64_t size_bytes = descriptor["size"].Integer().value_or(-1);
  if (size_bytes < 0) return Error(Code::kUnsafeArchive, "its manifest lacks a size");
  if (std::cmp_less_equal(size_bytes, max_bytes))
    return Blob{digest, static_cast<std::uint64_t>(size_bytes)};
  return Error(Code::kUnsafeArchive, "it passes the limit on the size of {}", what)
      .Hint("choose a smaller base; docs/reference/limits.md has the limits");
}

Result<std::vector<BaseManifest::Layer>> ReadLayers(JsonView manifest, JsonView config) {
  const std::vector<JsonView> descriptors = manifest["layers"].Items();
  const std::vector<std::string> diff_ids = config["rootfs"]["diff_ids"].Strings();
  if (descriptors.size() > limits::kBaseLayers)
    return Error(Code::kUnsafeArchive, "it has more than {} layers", limits::kBaseLayers);
  if (descriptors.size() != diff_ids.size()) {
    return Error(Code::kIntegrity, "its manifest lists {}, but its config {}",
                 Count(descriptors.size(), "layer"), diff_ids.size());
  }
  std::vector<BaseManifest::Layer> layers;
  std::uint64_t room_bytes = limits::kBaseBytes;
  for (const JsonView descriptor : descriptors) {
    if (const std::string type = descriptor["mediaType"].Text(); !IsTarLayer(type)) {
      return Error(Code::kBadInput, "it has a layer of the type '{:.100}'", type)
          .Hint("choose a base with tar layers: plain, gzip or zstd");
    }
    const Blob blob = TRY(BlobIn(descriptor, room_bytes, "a base's layers"));
    const Digest diff_id = TRY(Digest::Parse(diff_ids[layers.size()]));
    room_bytes -= blob.size_bytes;
    layers.push_back({blob, diff_id});
  }
  return layers;
}

}  // namespace

Result<Digest> BaseManifest::ChooseFromIndex(JsonView index) {
  std::set<std::string> others;
  const std::vector<JsonView> entries = index["manifests"].Items();
  for (const JsonView entry : entries) {
    const JsonView platform = entry["platform"];
    // A lone entry need not say; its config then does.
    if (platform ? IsOurPlatform(platform) : entries.size() == 1)
      return Digest::Parse(entry["digest"].Text());
    if (platform && platform["os"].Text() != "unknown") others.insert(PlatformOf(platform));
  }
  return Error(Code::kBadInput, "it has no image for linux/amd64, only for: {:.300}",
               Join(others, ", "))
      .Hint(kPlatformHint);
}

Result<Blob> BaseManifest::ConfigOf(JsonView manifest) {
  const JsonView descriptor = manifest["config"];
  const std::string type = descriptor["mediaType"].Text();
  if (type == oci::kConfigType || type == "application/vnd.docker.container.image.v1+json")
    return BlobIn(descriptor, limits::kBaseConfigBytes, "a config");
  return Error(Code::kBadInput, "it is not a container image in the OCI or Docker 2 format")
      .Hint("name an image that `docker run` would take");
}

Result<BaseManifest> BaseManifest::Read(JsonView manifest, JsonView config) {
  if (!IsOurPlatform(config))
    return Error(Code::kBadInput, "it is for {}", PlatformOf(config)).Hint(kPlatformHint);
  std::vector<Layer> layers = TRY(ReadLayers(manifest, config));
  return BaseManifest{std::move(layers), config["config"]["Env"].Strings()};
}

}  // namespace tidegate
