#include "workflow/distribution/attachments.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "imagebuild/oci/documents.h"

namespace tidegate {
namespace {

/// Those that claim a trusted key come first, and among them the newest.
std::vector<JsonView> AttestationsAmong(const JsonDocument& referrers,
                                        const std::vector<attestation::PublicKey>& keys) {
  std::vector<JsonView> listed = referrers["manifests"].Items();
  std::erase_if(listed, [](JsonView each) { return !each["annotations"][kSignerAnnotation]; });
  // Of two from the same second, the one that was added later.
  std::ranges::reverse(listed);
  std::ranges::stable_sort(listed, std::greater(), [&](JsonView each) {
    const std::string signer = each["annotations"][kSignerAnnotation].Text();
    const bool is_trusted =
        std::ranges::any_of(keys, [&](const auto& key) { return key.id().ToString() == signer; });
    return std::pair(is_trusted, each["annotations"][kCreatedAnnotation].Text());
  });
  listed.resize(std::min(listed.size(), kMostAttestationsTried));
  return listed;
}

Result<attestation::Envelope> FetchEnvelope(const oci::Client& client, JsonView descriptor) {
  const Blob listed = TRY(ReadDescriptor(descriptor, oci::kManifestBytes));
  const JsonDocument manifest =
      TRY(JsonDocument::Parse(TRY(client.GetManifest(listed.digest)).text));
  const std::vector<JsonView> files = manifest["layers"].Items();
  const Blob file =
      TRY(ReadDescriptor(files.empty() ? JsonView() : files.front(), kAttestationBytes));
  const std::string text = TRY(client.ReadBlob(file.digest, file.size_bytes));
  const JsonDocument bundle = TRY(JsonDocument::Parse(text).As(Code::kIntegrity));
  return attestation::Envelope::FromJson(bundle["dsseEnvelope"]);
}

Result<VerifiedEvidence> FetchOne(const oci::Client& client, JsonView descriptor,
                                  const Digest& image,
                                  const std::vector<attestation::PublicKey>& keys) {
  attestation::Envelope envelope = TRY(FetchEnvelope(client, descriptor).While("the attestation"));
  const attestation::BuildClaims claims = TRY(VerifyStatement(envelope, image, keys));
  std::string evidence =
      TRY(client.ReadBlob(claims.evidence, kEvidenceBytes).While("the evidence"));
  const Result<JsonDocument> json = JsonDocument::Parse(evidence);
  if (!json || (*json)["version"].Integer() != 1 || !evidence.ends_with('}')) {
    return Error(Code::kBadInput, "the evidence has a format that this tidegate does not know")
        .Hint("upgrade tidegate");
  }
  return VerifiedEvidence{{std::move(evidence), std::move(envelope)}, claims};
}

}  // namespace

Result<VerifiedEvidence> FetchEvidence(const oci::Client& client, const Digest& image,
                                       const std::vector<attestation::PublicKey>& keys) {
  const JsonDocument referrers = TRY(client.GetReferrers(image));
  std::optional<Error> first_failure;
  for (const JsonView descriptor : AttestationsAmong(referrers, keys)) {
    Result<VerifiedEvidence> fetched = FetchOne(client, descriptor, image, keys);
    // An outage says nothing about this one, and must not bring an older one into use.
    if (fetched || fetched.FailedWith(Code::kUnavailable)) return fetched;
    if (!first_failure) first_failure = std::move(fetched).error();
  }
  if (first_failure) return *std::move(first_failure);
  return Error(Code::kIntegrity, "the registry has no attestation of {}", image.ToString())
      .Hint("send it with `tidegate image push`, or copy it together with its referrers");
}

}  // namespace tidegate
