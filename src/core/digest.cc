#include "core/digest.h"

#include <openssl/evp.h>

#include <array>
#include <cassert>
#include <stdexcept>

#include "core/text.h"

namespace tidegate {
namespace {

struct AlgorithmTraits {
  std::string_view name;
  std::size_t size_bytes;
};

constexpr std::array<AlgorithmTraits, 4> kAlgorithms = {{
    {"sha1", 20},
    {"sha256", 32},
    {"sha384", 48},
    {"sha512", 64},
}};

const AlgorithmTraits& TraitsOf(HashAlgorithm algorithm) {
  return kAlgorithms[static_cast<std::size_t>(algorithm)];
}

/// Otherwise OpenSSL searches its providers, under a lock, for every hash.
const EVP_MD* ImplementationOf(HashAlgorithm algorithm) {
  static const auto implementations = [] {
    std::array<const EVP_MD*, kAlgorithms.size()> fetched{};
    for (std::size_t i = 0; i < fetched.size(); ++i)
      fetched[i] = EVP_MD_fetch(nullptr, std::string(kAlgorithms[i].name).c_str(), nullptr);
    return fetched;
  }();
  return implementations[static_cast<std::size_t>(algorithm)];
}

/// A hash that silently came out as zeros would be worse than a crash.
void Require(int openssl_status) {
  if (openssl_status != 1) throw std::runtime_error("OpenSSL cannot compute hashes");
}

}  // namespace

std::string_view NameOf(HashAlgorithm algorithm) {
  return TraitsOf(algorithm).name;
}

std::optional<HashAlgorithm> HashAlgorithmNamed(std::string_view name) {
  for (std::size_t i = 0; i < kAlgorithms.size(); ++i) {
    if (kAlgorithms[i].name == name) return static_cast<HashAlgorithm>(i);
  }
  return std::nullopt;
}

Hash Hash::Of(HashAlgorithm algorithm, std::string_view content) {
  Hasher hasher(algorithm);
  hasher.Update(content);
  return hasher.Finish();
}

std::optional<Hash> Hash::FromHex(HashAlgorithm algorithm, std::string_view hex) {
  if (hex.size() != 2 * TraitsOf(algorithm).size_bytes) return std::nullopt;
  std::string bytes;
  for (; !hex.empty(); hex.remove_prefix(2)) {
    const auto byte = ParseUnsigned(hex.substr(0, 2), 16);
    if (!byte) return std::nullopt;
    bytes += static_cast<char>(*byte);
  }
  return Hash(algorithm, std::move(bytes));
}

std::optional<Hash> Hash::FromBase64(HashAlgorithm algorithm, std::string_view base64) {
  std::optional<std::string> bytes = tidegate::FromBase64(base64);
  // The round trip leaves each hash one spelling.
  if (!bytes || bytes->size() != TraitsOf(algorithm).size_bytes || ToBase64(*bytes) != base64)
    return std::nullopt;
  return Hash(algorithm, *std::move(bytes));
}

std::string Hash::Hex() const {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex(2 * bytes_.size(), '0');
  for (char* digit = hex.data(); const unsigned char byte : bytes_) {
    *digit++ = kDigits[byte >> 4];
    *digit++ = kDigits[byte & 15];
  }
  return hex;
}

std::string Hash::Base64() const {
  return ToBase64(bytes_);
}

Hasher::Hasher(HashAlgorithm algorithm)
    : algorithm_(algorithm), context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  Require(EVP_DigestInit_ex(context_.get(), ImplementationOf(algorithm), nullptr));
}

void Hasher::Update(std::string_view content) {
  Require(EVP_DigestUpdate(context_.get(), content.data(), content.size()));
}

Hash Hasher::Finish() {
  std::string bytes(TraitsOf(algorithm_).size_bytes, '\0');
  Require(
      EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(bytes.data()), nullptr));
  return {algorithm_, std::move(bytes)};
}

Result<Digest> Digest::Parse(std::string_view text) {
  std::string_view hex = text;
  if (Consume(hex, "sha256:")) {
    const auto hash = Hash::FromHex(HashAlgorithm::kSha256, hex);
    if (hash && hash->Hex() == hex) return Digest(*hash);
  }
  return Error(Code::kBadInput, "'{}' is not \"sha256:\" and 64 lowercase hex digits", text);
}

Digest Digest::Of(std::string_view content) {
  return Digest(Hash::Of(HashAlgorithm::kSha256, content));
}

Digest::Digest(Hash hash) : hash_(std::move(hash)) {
  assert(hash_.algorithm() == HashAlgorithm::kSha256);
}

}  // namespace tidegate
