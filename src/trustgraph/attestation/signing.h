#pragma once

// ECDSA keys on the curve P-256, used with SHA-256: what cosign and the cloud key services share.

struct evp_pkey_st;

#include <memory>
#include <string>
#include <string_view>

#include "core/digest.h"
#include "core/json_reader.h"
#include "core/json_writer.h"

namespace tidegate::attestation {

class PublicKey {
 public:
  /// Reads a "PUBLIC KEY" block.
  static Result<PublicKey> FromPem(std::string_view pem);
  std::string ToPem() const;
  /// The hash of its DER form.
  const Digest& id() const { return id_; }
  /// `signature` is in DER.
  bool HasSigned(std::string_view message, std::string_view signature) const;

 private:
  friend class SigningKey;
  explicit PublicKey(std::shared_ptr<evp_pkey_st> key);

  std::shared_ptr<evp_pkey_st> key_;
  Digest id_;
};

class SigningKey {
 public:
  static Result<SigningKey> Generate();
  /// Reads an unencrypted "PRIVATE KEY" or "EC PRIVATE KEY" block. Never asks for a passphrase.
  static Result<SigningKey> FromPem(std::string_view pem);
  std::string ToPem() const;
  const PublicKey& public_key() const { return pair_; }
  Result<std::string> Sign(std::string_view message) const;

 private:
  explicit SigningKey(std::shared_ptr<evp_pkey_st> key) : pair_(std::move(key)) {}

  /// Its OpenSSL key has the private half too, which nothing in PublicKey gives out.
  PublicKey pair_;
};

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
