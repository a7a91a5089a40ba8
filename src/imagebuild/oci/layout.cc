#include "imagebuild/oci/layout.h"

#include "core/atomic_file.h"
#include "imagebuild/oci/documents.h"

namespace tidegate {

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
