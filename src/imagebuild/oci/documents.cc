#include "imagebuild/oci/documents.h"

#include <algorithm>

#include "core/atomic_file.h"
#include "core/target.h"

namespace tidegate {
namespace {

constexpr std::size_t kMostPulledLayers = 100;
constexpr std::uint64_t kPulledLayerBytes = 64 * limits::kGiB;
constexpr std::uint64_t kPulledConfigBytes = 64 * limits::kMiB;

Json PlatformOfTarget() {
  const Target target;
  return Json::Object({{"architecture", target.debian_architecture}, {"os", target.os}});
}

Json DocumentOf(std::string_view media_type) {
  return Json::Object({{"schemaVersion", 2}, {"mediaType", media_type}});
}

}  // namespace

Blob BlobOf(std::string_view bytes) {
  return {Digest::Of(bytes), bytes.size()};
}

Json DescriptorOf(std::string_view media_type, const Blob& blob) {
  return Json::Object(
      {{"mediaType", media_type}, {"digest", blob.digest.ToString()}, {"size", blob.size_bytes}});
}

Json DescriptorOf(const oci::Manifest& manifest) {
  return DescriptorOf(manifest.media_type, BlobOf(manifest.text));
}

Result<Blob> ReadDescriptor(JsonView descriptor, std::uint64_t max_bytes) {
  const Digest digest = TRY(Digest::Parse(descriptor["digest"].Text()).As(Code::kIntegrity));
  const auto size_bytes = static_cast<std::uint64_t>(descriptor["size"].Integer().value_or(-1));
  if (size_bytes <= max_bytes) return Blob{digest, size_bytes};
  return Error(Code::kIntegrity, "{} has no size, or is over the limit of {} bytes",
               digest.ToString(), max_bytes);
}

Result<TarForm> TarForm::Of(const BlobStore& blobs, const Image& image,
                            const std::vector<Blob>& layers) {
  const JsonDocument own = TRY(JsonDocument::Parse(TRY(blobs.Read(image.config))));
  Json diff_ids = Json::Array();
  Json descriptors = Json::Array();
  for (const Blob& layer : layers) {
    diff_ids.Push(layer.digest.ToString());
    descriptors.Push(DescriptorOf(oci::kTarLayerType, layer));
  }
  std::string config =
      PlatformOfTarget()
          .Add("created", "2000-01-01T00:00:00Z")
          .Add("config", Json(own["config"]))
          .Add("rootfs", Json::Object({{"type", "layers"}, {"diff_ids", diff_ids}}))
          .Compact();
  std::string manifest =
      DocumentOf(oci::kManifestType)
          .Add("config", DescriptorOf(oci::kConfigType, BlobOf(config)))
          .Add("layers", std::move(descriptors))
          .Add("annotations", Json::Object({{"tidegate.image", image.digest.ToString()}}))
          .Compact();
  return TarForm{std::move(config), {std::string(oci::kManifestType), std::move(manifest)}};
}

oci::Manifest IndexOfBothForms(const oci::Manifest& tar_form, const oci::Manifest& erofs_form) {
  const Json with_erofs = PlatformOfTarget().Add("os.features", Json::Array({"erofs"}));
  const Json forms = Json::Array({DescriptorOf(tar_form).Add("platform", PlatformOfTarget()),
                                  DescriptorOf(erofs_form).Add("platform", with_erofs)});
  return {std::string(oci::kIndexType),
          DocumentOf(oci::kIndexType).Add("manifests", forms).Compact()};
}

Result<Digest> ErofsFormIn(const oci::Manifest& index) {
  const JsonDocument json = TRY(JsonDocument::Parse(index.text));
  for (const JsonView form : json["manifests"].Items()) {
    if (std::ranges::count(form["platform"]["os.features"].Strings(), "erofs") == 0) continue;
    return TRY(ReadDescriptor(form, oci::kManifestBytes)).digest;
  }
  return Error(Code::kBadInput, "it has no EROFS form, so tidegate did not push it");
}

Result<Blob> ConfigOfErofsForm(const oci::Manifest& manifest) {
  const JsonDocument json = TRY(JsonDocument::Parse(manifest.text));
  const std::vector<JsonView> layers = json["layers"].Items();
  if (layers.empty() || !std::ranges::all_of(layers, [](JsonView layer) {
        return layer["mediaType"].String() == oci::kErofsLayerType;
      })) {
    return Error(Code::kBadInput, "it is not the EROFS form of an image that tidegate built");
  }
  if (layers.size() > kMostPulledLayers) {
    return Error(Code::kBadInput, "it has {} layers, and an image may have {}", layers.size(),
                 kMostPulledLayers)
        .Hint("build it again with this version of tidegate");
  }
  for (const JsonView layer : layers) TRY(ReadDescriptor(layer, kPulledLayerBytes));
  return ReadDescriptor(json["config"], kPulledConfigBytes);
}

oci::Manifest ArtifactOf(std::string_view media_type, const Blob& file,
                         const oci::Manifest& subject, const Json& annotations) {
  return {std::string(oci::kManifestType),
          DocumentOf(oci::kManifestType)
              .Add("artifactType", media_type)
              .Add("config", DescriptorOf(oci::kEmptyType, BlobOf(kEmptyConfig)))
              .Add("layers", Json::Array({DescriptorOf(media_type, file)}))
              .Add("subject", DescriptorOf(subject))
              .Add("annotations", annotations)
              .Compact()};
}

Result<OciLayout> OciLayout::Open(const Path& folder) {
  TRY(MakeDirectories(folder).As(Code::kBadInput).Hint("name a new or empty folder"));
  UniqueFd lock = TRY(LockPath(folder, LockMode::kExclusive));
  if (!Exists(folder / "oci-layout")) {
    if (!TRY(ListDirectory(folder)).empty()) {
      return Error(Code::kBadInput, "{} holds files, and is not an OCI layout", folder.string())
          .Hint("name a new or empty folder");
    }
    TRY(ReplaceFile(folder / "oci-layout", R"({"imageLayoutVersion":"1.0.0"})"));
  }
  OciLayout layout(folder, std::move(lock));
  TRY(MakeDirectories(layout.blobs().directory()));
  return layout;
}

Status OciLayout::Add(const oci::Manifest& manifest, std::string_view tag) const {
  constexpr std::string_view kTagKey = "org.opencontainers.image.ref.name";
  const Path file = folder_ / "index.json";
  Json entries = Json::Array();
  if (Exists(file)) {
    const JsonDocument former = TRY(JsonDocument::Parse(TRY(ReadFile(file, oci::kManifestBytes)))
                                        .While(file.string())
                                        .Hint("name a new or empty folder"));
    for (const JsonView entry : former["manifests"].Items()) {
      if (entry["annotations"][kTagKey].String() != tag) entries.Push(Json(entry));
    }
  }
  TRY(blobs().Put(manifest.text));
  entries.Push(DescriptorOf(manifest).Add("annotations", Json::Object({{kTagKey, tag}})));
  const Json index =
      Json::Object({{"schemaVersion", 2}, {"mediaType", oci::kIndexType}, {"manifests", entries}});
  return ReplaceFile(file, index.Compact());
}

}  // namespace tidegate
