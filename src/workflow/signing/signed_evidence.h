#pragma once

// The keys that sign and verify images, and an image's signed evidence.
//
// The ledger keeps one JSON object of evidence for an image. It is the signed evidence, byte for
// byte, with three members added at its end that belong to this home alone:
//
//   {"version":1, ... ,"lockfile":"/host/path","pulled_from":null,"attestation":{DSSE}}
//
// So the attestation is recorded in the same write as the image, needs no file and no sync of its
// own, and goes when the image does.

#include <string>
#include <vector>

#include "pipeline/context.h"
#include "store/image_index.h"
#include "trustgraph/attestation/provenance.h"
#include "trustgraph/attestation/signing.h"

namespace tidegate {

Path OwnKeyFile(const Context& context);
/// The policy's signing key, or else the home's, which is made on first use.
Result<attestation::SigningKey> OwnKey(const Context& context);

Result<attestation::PublicKey> LoadPublicKey(const Path& file);

/// The keys whose images may be used today: the policy's trusted_keys and, unless it has
/// require_signature, the one that this home signs with. Files are read afresh each time.
Result<std::vector<attestation::PublicKey>> TrustedKeys(const Context& context);

struct SignedEvidence {
  /// Checks no signature. Code::kIntegrity if the text is not of that form.
  static Result<SignedEvidence> Of(const ImageRecord& record);
  std::string ToLedgerText() const;

  /// Succeeds only if one of `keys` signed the statement, and that names `image` and this evidence.
  Result<attestation::BuildClaims> Verify(const Digest& image,
                                          const std::vector<attestation::PublicKey>& keys) const;

  /// A JSON object with members. It names no path of the host.
  std::string evidence;
  attestation::Envelope envelope;
  /// The path of the lockfile, if the image was built here; else the reference that was pulled.
  std::string lockfile;
  std::string pulled_from;
};

/// The first half of SignedEvidence::Verify(), for a caller who has yet to fetch the evidence.
Result<attestation::BuildClaims> VerifyStatement(const attestation::Envelope& envelope,
                                                 const Digest& image,
                                                 const std::vector<attestation::PublicKey>& keys);

/// Empty if the image was built in this home.
std::string PulledFrom(const ImageRecord& record);

/// Code::kIntegrity if the image needs a signature by a key that is trusted today, and lacks one.
/// A pulled image always needs one; one that was built here, under require_signature.
Status CheckSigner(const Context& context, const ImageRecord& record);

}  // namespace tidegate
