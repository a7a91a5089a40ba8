#pragma once

#include <string>
#include <string_view>

#include "core/json_reader.h"
#include "core/json_writer.h"
#include "trustgraph/attestation/keys.h"

namespace tidegate::attestation {

/// The wrapping in which cosign finds an envelope.
inline constexpr std::string_view kBundleType = "application/vnd.dev.sigstore.bundle.v0.3+json";

/// An in-toto statement with one signature, in DSSE. Holding one says nothing of who signed it.
struct Envelope {
  static Result<Envelope> Sign(std::string statement, const SigningKey& key);
  /// Code::kIntegrity if it is anything else.
  static Result<Envelope> FromJson(JsonView json);

  bool IsSignedBy(const PublicKey& key) const;
  Json ToJson() const;
  /// As a Sigstore bundle, with no certificate and no entry in a transparency log.
  Json ToBundle(const Digest& key_id) const;

  std::string statement;
  std::string signature;
};

}  // namespace tidegate::attestation
