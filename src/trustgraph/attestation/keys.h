#pragma once

// ECDSA keys on the curve P-256, used with SHA-256: what cosign and the cloud key services share.

#include <memory>
#include <string>
#include <string_view>

#include "core/digest.h"

struct evp_pkey_st;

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

}  // namespace tidegate::attestation
