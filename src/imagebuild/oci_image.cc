#include "imagebuild/oci_image.h"

#include "core/json_reader.h"
#include "core/target.h"
#include "registry-mirror/oci/media_types.h"

namespace tidegate {
namespace {

constexpr std::int64_t kFormatVersion = 1;

Json Descriptor(std::string_view media_type, const Blob& blob) {
  return Json::Object(
      {{"mediaType", media_type}, {"digest", blob.digest.ToString()}, {"size", blob.size_bytes}});
}

Json ConfigOf(const ImageContents& contents) {
  Json diff_ids = Json::Array();
  for (const Blob& layer : contents.layers) diff_ids.Push(layer.digest.ToString());
  Json packages = Json::Array();
  for (const ImagePackage& package : contents.packages) packages.Push(ToJson(package));
  Json extension = Json::Object({{"version", kFormatVersion},
                                 {"lock", contents.lock_fingerprint},
                                 {"skipped_scripts", contents.skipped_scripts}});
  extension.Add("packages", std::move(packages));

  const Target target;
  Json config = Json::Object({
      {"architecture", target.debian_architecture},
      {"os", target.os},
      {"os.features", Json::Array({"erofs"})},
      {"config", Json::Object({{"User", fmt::format("{0}:{0}", kSandboxUid)},
                               {"Env", contents.environment},
                               {"WorkingDir", "/app"}})},
      {"rootfs", Json::Object({{"type", "layers"}, {"diff_ids", diff_ids}})},
  });
  config.Add("tidegate", std::move(extension));
  return config;
}

Json ManifestOf(const Blob& config, const std::vector<Blob>& layers) {
  Json descriptors = Json::Array();
  for (const Blob& layer : layers) {
    descriptors.Push(Descriptor(oci::kErofsLayerType, layer));
  }
  return Json::Object({{"schemaVersion", 2},
                       {"mediaType", oci::kManifestType},
                       {"config", Descriptor(oci::kConfigType, config)},
                       {"layers", descriptors}});
}

Result<ImagePackage> ReadPackage(JsonView json) {
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(json["ecosystem"].Text());
  if (!ecosystem) return Error(Code::kBadInput, "it holds a package of an unknown ecosystem");
  PackageId package = TRY(PackageId::Parse(*ecosystem, json["name"].Text()));
  return ImagePackage{{std::move(package), json["version"].Text()}, json["integrity"].Text()};
}

}  // namespace

std::vector<Digest> Image::Blobs() const {
  std::vector<Digest> digests = {digest, config};
  for (const Blob& layer : contents.layers) digests.push_back(layer.digest);
  return digests;
}

Json ToJson(const ImagePackage& package) {
  return Json::Object({{"ecosystem", NameOf(package.release.package.ecosystem())},
                       {"name", package.release.package.name()},
                       {"version", package.release.version},
                       {"integrity", NullIfEmpty(package.integrity)}});
}

Result<Image> WriteImage(const BlobStore& blobs, ImageContents contents) {
  const Blob config = TRY(blobs.Put(ConfigOf(contents).Compact()));
  const Blob manifest = TRY(blobs.Put(ManifestOf(config, contents.layers).Compact()));
  return Image{manifest.digest, config.digest, std::move(contents)};
}

Result<Image> ReadImage(const BlobStore& blobs, const Digest& digest) {
  const JsonDocument manifest = TRY(JsonDocument::Parse(TRY(blobs.Read(digest))));
  const Digest config_digest = TRY(Digest::Parse(manifest["config"]["digest"].Text()));
  const JsonDocument config = TRY(JsonDocument::Parse(TRY(blobs.Read(config_digest))));
  const JsonView extension = config["tidegate"];
  if (extension["version"].Integer() != kFormatVersion) {
    return Error(Code::kBadInput, "the image has a format that this tidegate does not know")
        .Hint("upgrade tidegate");
  }

  ImageContents contents{.environment = config["config"]["Env"].Strings(),
                         .lock_fingerprint = extension["lock"].Text(),
                         .skipped_scripts = extension["skipped_scripts"].Strings()};
  for (const JsonView layer : manifest["layers"].Items()) {
    const Digest layer_digest = TRY(Digest::Parse(layer["digest"].Text()));
    contents.layers.push_back(
        {layer_digest, static_cast<std::uint64_t>(layer["size"].Integer().value_or(0))});
  }
  for (const JsonView package : extension["packages"].Items()) {
    contents.packages.push_back(TRY(ReadPackage(package)));
  }
  return Image{digest, config_digest, std::move(contents)};
}

}  // namespace tidegate
