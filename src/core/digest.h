#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/result.h"

struct evp_md_ctx_st;

namespace tidegate {

/// Weakest first.
enum class HashAlgorithm : std::uint8_t { kSha1, kSha256, kSha384, kSha512 };

std::string_view NameOf(HashAlgorithm algorithm);
std::optional<HashAlgorithm> HashAlgorithmNamed(std::string_view name);

/// A hash value that has its algorithm's length.
class Hash {
 public:
  static Hash Of(HashAlgorithm algorithm, std::string_view content);
  static std::optional<Hash> FromHex(HashAlgorithm algorithm, std::string_view hex);
  static std::optional<Hash> FromBase64(HashAlgorithm algorithm, std::string_view base64);

  HashAlgorithm algorithm() const { return algorithm_; }
  std::string Hex() const;
  std::string Base64() const;
  auto operator<=>(const Hash&) const = default;

 private:
  friend class Hasher;
  Hash(HashAlgorithm algorithm, std::string bytes)
      : algorithm_(algorithm), bytes_(std::move(bytes)) {}

  HashAlgorithm algorithm_;
  std::string bytes_;
};

class Hasher {
 public:
  explicit Hasher(HashAlgorithm algorithm = HashAlgorithm::kSha256);
  void Update(std::string_view content);
  Hash Finish();

 private:
  HashAlgorithm algorithm_;
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

/// The SHA-256 that names a blob or an image.
class Digest {
 public:
  /// Accepts only "sha256:" and 64 lowercase hex digits, so that a digest has one spelling.
  static Result<Digest> Parse(std::string_view text);
  static Digest Of(std::string_view content);
  /// `hash` must be a SHA-256.
  explicit Digest(Hash hash);

  const Hash& hash() const { return hash_; }
  std::string Hex() const { return hash_.Hex(); }
  std::string ToString() const { return "sha256:" + Hex(); }
  auto operator<=>(const Digest&) const = default;

 private:
  Hash hash_;
};

}  // namespace tidegate
