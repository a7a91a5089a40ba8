#include "core/text.h"
#include "fuzz/targets.h"
#include "imagebuild/base/base_manifest.h"
#include "imagebuild/oci/documents.h"
#include "registry-mirror/oci/session.h"
#include "verifier/base/layer_archive.h"

namespace tidegate::test {
namespace {

bool ReadsAsReference(std::string_view text) {
  const Result<oci::Reference> reference = oci::Reference::Parse(text, "hub.example/library");
  if (!reference) return false;
  const Result<oci::Reference> again = oci::Reference::Parse(reference->ToString());
  Expect(again && again->Name() == reference->Name() && again->tag == reference->tag &&
             again->digest == reference->digest,
         "a reference reads back as it was written");
  const std::string path = fmt::format("/{}/{}/", reference->repository, reference->Selector());
  Expect(IsAlphanumericOr(path, "._-/:") && !Contains(path, "/.") && !Contains(path, "//"),
         "a reference stays within its repository in a URL");
  return true;
}

bool ReadsAsBase(JsonView manifest, JsonView config) {
  if (!BaseManifest::ConfigOf(manifest)) return false;
  const Result<BaseManifest> base = BaseManifest::Read(manifest, config);
  if (!base) return false;
  std::uint64_t room_bytes = limits::kBaseBytes;
  for (const BaseManifest::Layer& layer : base->layers) {
    Expect(layer.blob.size_bytes <= room_bytes, "a base's layers are within the limit");
    room_bytes -= layer.blob.size_bytes;
  }
  return true;
}

bool ReadsAsManifest(std::string_view text, std::string_view config_text) {
  const Result<JsonDocument> json = JsonDocument::Parse(text);
  if (!json) return false;
  const oci::Manifest manifest{std::string(oci::kManifestType), std::string(text)};
  const oci::Manifest tar_form{manifest.media_type, "{}"};
  const oci::Manifest index = IndexOfBothForms(tar_form, manifest);
  Expect(*ErofsFormIn(index) == manifest.digest() &&
             *BaseManifest::ChooseFromIndex(JsonDocument::Parse(index.text)->root()) ==
                 tar_form.digest(),
         "each reader finds its own form in our index");

  const bool is_ours = ErofsFormIn(manifest) || ConfigOfErofsForm(manifest);
  const bool is_index = static_cast<bool>(BaseManifest::ChooseFromIndex(json->root()));
  if (config_text.empty()) return is_ours || is_index;
  const Result<JsonDocument> config = JsonDocument::Parse(config_text);
  return config && ReadsAsBase(json->root(), config->root());
}

}  // namespace

/// A reference or a header; or an index or a manifest, with a config on the next line.
bool FuzzOci(std::string_view input) {
  const auto [first, second] = Cut(input, "\n");
  if (first.starts_with('{')) return ReadsAsManifest(first, second);
  oci::ParseChallenges(first);
  oci::NextPageIn(first);
  return ReadsAsReference(first);
}

}  // namespace tidegate::test
