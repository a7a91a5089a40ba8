#include "workflow/signing/signed_evidence.h"

#include <sys/stat.h>

#include <algorithm>

#include "core/atomic_file.h"

namespace tidegate {
namespace {

using attestation::BuildClaims;
using attestation::Envelope;
using attestation::PublicKey;
using attestation::SigningKey;

constexpr std::uint64_t kKeyFileBytes = 64 << 10;

Status MakeKeyFile(const Path& path) {
  const Path folder = path.parent_path();
  // The folder is closed first: whoever opens a file while it is readable keeps reading it.
  mkdir(folder.c_str(), 0700);
  // Of several first builds, one makes the key, and all use it.
  const UniqueFd lock = TRY(LockPath(folder, LockMode::kExclusive));
  if (Exists(path)) return Ok{};
  AtomicFile file = TRY(AtomicFile::Create(folder));
  if (fchmod(file.fd(), 0600) != 0) return Error::FromErrno("protect " + path.string());
  TRY(file.Write(TRY(SigningKey::Generate()).ToPem()));
  return file.Commit(path, Durability::kDurable);
}

Result<std::string> ReadKeyFile(const Path& file) {
  return ReadFile(file, kKeyFileBytes).As(Code::kBadInput).Hint("check the key's path");
}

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

Path OwnKeyFile(const Context& context) {
  const Path& named = context.policy.images.signing_key;
  return named.empty() ? context.store.home() / "keys/signing.pem" : named;
}

Result<SigningKey> OwnKey(const Context& context) {
  const Path file = OwnKeyFile(context);
  if (context.policy.images.signing_key.empty() && !Exists(file)) TRY(MakeKeyFile(file));
  return SigningKey::FromPem(TRY(ReadKeyFile(file).While("the signing key")))
      .While("the signing key " + file.string());
}

Result<PublicKey> LoadPublicKey(const Path& file) {
  return PublicKey::FromPem(TRY(ReadKeyFile(file))).While(file.string());
}

Result<std::vector<PublicKey>> TrustedKeys(const Context& context) {
  std::vector<PublicKey> keys;
  keys.reserve(context.policy.images.trusted_keys.size() + 1);
  for (const Path& file : context.policy.images.trusted_keys) {
    keys.push_back(TRY(LoadPublicKey(file).While("the policy's trusted_keys")));
  }
  // A machine that only pulls may share a policy whose signing key it cannot read.
  if (!context.policy.images.require_signature && Exists(OwnKeyFile(context))) {
    if (const Result<SigningKey> own = OwnKey(context)) keys.push_back(own->public_key());
  }
  return keys;
}

Result<SignedEvidence> SignedEvidence::Of(const ImageRecord& record) {
  const Result<JsonDocument> local = LocalMembers(record.evidence);
  if (!local || !(*local)["attestation"]) return AlteredEvidence(record.digest);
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
