#include "registry-mirror/pypi/index.h"

#include <algorithm>

#include "core/digest.h"
#include "core/limits.h"
#include "core/parallel.h"
#include "core/pypi/core_metadata.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "registry-mirror/pypi/project_page.h"
#include "registry-mirror/pypi/release.h"

namespace tidegate::pypi {
namespace {

/// JSON first, since only it is sure to have upload times.
constexpr std::string_view kAcceptedTypes =
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, "
    "text/html;q=0.01";

std::optional<Listing> LoadListing(const CachedDocument& document, std::int64_t max_age_seconds) {
  const std::optional<SharedBytes> bytes = document.Load(max_age_seconds);
  return bytes ? Listing::Read(*bytes) : std::nullopt;
}

Result<Url> MetadataUrlOf(const IndexFile& file) {
  std::string url = file.url.secret_text();
  return Url::Parse(url.insert(file.url.WithoutQuery().secret_text().size(), ".metadata"));
}

Result<CoreMetadata> ReadMetadata(const IndexFile& file, std::string_view text) {
  const Hash received = Hash::Of(HashAlgorithm::kSha256, text);
  if (file.metadata_sha256 && !file.metadata_sha256->Accepts(received)) {
    return Error(Code::kIntegrity, "the metadata of {}: listed sha256 {}, received {}",
                 file.filename, file.metadata_sha256->hashes().front().Hex(), received.Hex())
        .Hint("the index contradicts itself; tell its operator");
  }
  if (auto metadata = CoreMetadata::Parse(text)) return *std::move(metadata);
  return Error(Code::kUnavailable, "the metadata of {} has no Metadata-Version", file.filename)
      .Hint("check the index's token, or tell its operator");
}

}  // namespace

Result<std::vector<IndexRelease>> IndexClient::GetReleases(const Upstream& index,
                                                           const PackageId& package,
                                                           std::int64_t max_age_seconds) const {
  const CachedDocument document(http_, cache_, index, kEcosystem, package.name());
  if (auto fresh = LoadListing(document, max_age_seconds)) return std::move(fresh->releases);

  std::optional<Listing> stale = LoadListing(document, kAnyAge);
  Result<HttpResponse> response = document.Fetch({.url = index.url.Below(package.name() + "/"),
                                                  .max_bytes = limits::kMetadataBytes,
                                                  .accept = std::string(kAcceptedTypes),
                                                  .etag = stale ? stale->etag : ""});
  if (response.FailedWith(Code::kNotFound)) {
    return Error(Code::kNotFound, "the approved index has no package {}", package.name());
  }
  if (!response) return std::move(response).error();
  if (response->IsUnchanged()) return std::move(stale->releases);
  const CoreSlot slot;
  const SharedBytes listing(TRY(DigestProjectPage(
      {response->url, response->media_type, response->body, response->etag}, package)));
  TRY(document.Store(listing.view()));
  return Listing::Read(listing)->releases;
}

Result<CoreMetadata> IndexClient::GetMetadata(const Upstream& index, const IndexFile& file) const {
  return CoreMetadata::Parse(TRY(GetMetadataText(index, file))).value();
}

Result<std::string> IndexClient::GetMetadataText(const Upstream& index,
                                                 const IndexFile& file) const {
  // No package's name has a slash, so this cannot be taken for a page.
  const CachedDocument document(
      http_, cache_, index, kEcosystem,
      "metadata/" + Digest::Of(file.url.WithoutQuery().secret_text()).Hex());
  // A copy that a hash vouches for never goes stale. Any other serves only offline.
  if (const auto bytes = document.Load(file.metadata_sha256 ? kAnyAge : 0)) {
    if (ReadMetadata(file, bytes->view())) return std::string(bytes->view());
  }
  const HttpResponse response =
      TRY(document.Fetch({.url = TRY(MetadataUrlOf(file)), .max_bytes = limits::kManifestBytes})
              .As(Code::kUnavailable)
              .Hint("the index lists this metadata but does not serve it; tell its operator"));
  TRY(ReadMetadata(file, response.body));
  TRY(document.Store(response.body));
  return response.body;
}

Result<std::string> IndexClient::GetLicense(const Upstream& index,
                                            const IndexRelease& release) const {
  const auto best = std::ranges::max_element(release.files(), {}, [](const IndexFile& file) {
    return std::tuple(file.has_metadata, !file.yanked, file.filename.ends_with(".whl"));
  });
  if (best == release.files().end() || !best->has_metadata) return "";
  return DeclaredLicense(TRY(GetMetadata(index, *best)));
}

}  // namespace tidegate::pypi
