#include "workflow/signing/signed_evidence.h"

#include <algorithm>

#include "workflow/signing/keyring.h"

namespace tidegate {
namespace {

using attestation::BuildClaims;
using attestation::Envelope;
using attestation::PublicKey;

/// Inside a string the quotes would be escaped, so the last of these starts the home's members.
constexpr std::string_view kLocalStart = R"(,"lockfile":)";

/// The home's members as an object of their own, which spares parsing all the evidence.
Result<JsonDocument> LocalMembers(const std::string& text) {
  const std::size_t start = text.rfind(kLocalStart);
  return JsonDocument::Parse(start == std::string::npos ? text : "{" + text.substr(start + 1));
}

Error AlteredEvidence(const Digest& image) {
  return Error(Code::kIntegrity, "the evidence of {} was altered after it was signed",
               image.ToString())
      .Hint("do not use the image; find out who changed it");
}

}  // namespace

Result<SignedEvidence> SignedEvidence::Of(const ImageRecord& record) {
  const Result<JsonDocument> local = LocalMembers(record.evidence);
  if (!local || !(*local)["attestation"]) {
    return Error(Code::kIntegrity, "{} has no attestation", record.digest.ToString())
        .Hint("build its project again with this tidegate; the digest stays the same");
  }
  Envelope envelope = TRY(Envelope::FromJson((*local)["attestation"]));
  SignedEvidence kept{record.evidence.substr(0, record.evidence.rfind(kLocalStart)) + "}",
                      std::move(envelope), (*local)["lockfile"].Text(),
                      (*local)["pulled_from"].Text()};
  // Any other member at the end would hide the signed one of its name.
  if (kept.ToLedgerText() == record.evidence) return kept;
  return AlteredEvidence(record.digest);
}

std::string SignedEvidence::ToLedgerText() const {
  const std::string local = Json::Object({{"lockfile", NullIfEmpty(lockfile)},
                                          {"pulled_from", NullIfEmpty(pulled_from)},
                                          {"attestation", envelope.ToJson()}})
                                .Compact();
  return evidence.substr(0, evidence.size() - 1) + "," + local.substr(1);
}

Result<BuildClaims> VerifyStatement(const Envelope& envelope, const Digest& image,
                                    const std::vector<PublicKey>& keys) {
  BuildClaims claims = TRY(BuildClaims::Parse(envelope.statement));
  const auto key = std::ranges::find(keys, claims.signer, &PublicKey::id);
  if (key == keys.end()) {
    return Error(Code::kIntegrity, "{} is not signed by a trusted key: its attestation names {}",
                 image.ToString(), claims.signer.ToString())
        .Hint(
            "if you trust its builder, list what `tidegate image key` prints there under [images] "
            "trusted_keys in the policy");
  }
  if (!envelope.IsSignedBy(*key) || claims.image != image) {
    return Error(Code::kIntegrity, "the attestation of {} {}", image.ToString(),
                 claims.image == image ? "was altered after it was signed" : "is another image's")
        .Hint("do not use the image; find out who changed it");
  }
  return claims;
}

Result<BuildClaims> SignedEvidence::Verify(const Digest& image,
                                           const std::vector<PublicKey>& keys) const {
  BuildClaims claims = TRY(VerifyStatement(envelope, image, keys));
  if (Digest::Of(evidence) == claims.evidence) return claims;
  return AlteredEvidence(image);
}

std::string PulledFrom(const ImageRecord& record) {
  const Result<JsonDocument> local = LocalMembers(record.evidence);
  return local ? (*local)["pulled_from"].Text() : "";
}

Status CheckSigner(const Context& context, const ImageRecord& record) {
  if (!context.policy.images.require_signature && PulledFrom(record).empty()) return Ok{};
  const SignedEvidence kept = TRY(SignedEvidence::Of(record));
  TRY(kept.Verify(record.digest, TRY(TrustedKeys(context))));
  return Ok{};
}

}  // namespace tidegate
