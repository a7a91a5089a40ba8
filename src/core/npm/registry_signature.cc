#include "core/npm/registry_signature.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/x509.h>

#include <algorithm>
#include <array>

#include "core/text.h"

namespace tidegate::npm {
namespace {

/// 2025-01-01, which npm takes for the date of a release that has none.
constexpr Timestamp kAssumedPublishTime = 1'735'689'600;
/// Far more than a key or a signature takes.
constexpr std::size_t kMostBase64Bytes = 1024;
/// A registry signs once with each of its keys.
constexpr std::size_t kMostSignatures = 16;

/// Empty if it is malformed.
std::vector<unsigned char> DecodeDer(std::string_view base64) {
  if (base64.size() > kMostBase64Bytes) return {};
  const std::string bytes = FromBase64(base64).value_or("");
  return {bytes.begin(), bytes.end()};
}

/// Null unless it is a P-256 key.
std::shared_ptr<EVP_PKEY> ReadPublicKey(std::string_view base64) {
  const std::vector<unsigned char> der = DecodeDer(base64);
  if (der.empty()) return nullptr;
  const unsigned char* next = der.data();
  std::shared_ptr<EVP_PKEY> key(d2i_PUBKEY(nullptr, &next, static_cast<std::int64_t>(der.size())),
                                EVP_PKEY_free);
  std::array<char, 32> curve{};
  if (key) EVP_PKEY_get_group_name(key.get(), curve.data(), curve.size(), nullptr);
  ERR_clear_error();
  return std::string_view(curve.data()) == "prime256v1" ? key : nullptr;
}

bool IsSignedBy(EVP_PKEY* key, std::string_view message, JsonView signature) {
  const std::vector<unsigned char> der = DecodeDer(signature["sig"].Text());
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  const bool holds =
      !der.empty() &&
      EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, key) == 1 &&
      EVP_DigestVerify(context.get(), der.data(), der.size(),
                       reinterpret_cast<const unsigned char*>(message.data()), message.size()) == 1;
  ERR_clear_error();
  return holds;
}

}  // namespace

RegistryKeys RegistryKeys::Published(JsonView document) {
  RegistryKeys keys;
  for (const JsonView entry : document["keys"].Items()) {
    Key key{.id = entry["keyid"].Text(), .value = ReadPublicKey(entry["key"].Text())};
    // A date that cannot be read has passed, for npm too.
    if (const std::string date = entry["expires"].Text(); !date.empty()) {
      key.expires = ParseTimestamp(date).value_or(0);
    }
    if (key.value) keys.keys_.push_back(std::move(key));
  }
  return keys;
}

Result<RegistryKeys> RegistryKeys::Pinned(const std::vector<std::string>& keys) {
  RegistryKeys pinned;
  pinned.are_pinned_ = true;
  for (const std::string& text : keys) {
    pinned.keys_.push_back({.value = ReadPublicKey(Trim(text))});
    if (!pinned.keys_.back().value) {
      return Error(Code::kBadInput,
                   "'{:.40}' is not a P-256 public key in base64, as a registry lists them at "
                   "/-/npm/v1/keys",
                   text);
    }
  }
  return pinned;
}

Status RegistryKeys::VerifyOne(std::string_view message, JsonView signature,
                               Timestamp published) const {
  const std::string id = signature["keyid"].Text();
  const auto key = std::ranges::find(keys_, id, &Key::id);
  if (key == keys_.end()) {
    return Error(Code::kNotFound,
                 "it is signed by the key {:.80}, which the registry does not list", id);
  }
  if (key->expires && published >= *key->expires) {
    return Error(Code::kIntegrity, "it is signed by the key {:.80}, which expired at {}", id,
                 FormatTimestamp(*key->expires));
  }
  if (IsSignedBy(key->value.get(), message, signature)) return Ok{};
  return Error(Code::kIntegrity,
               "the signature by the key {:.80} is not for this name, version and hash", id);
}

Status RegistryKeys::Verify(std::string_view message, JsonView signatures,
                            std::optional<Timestamp> published) const {
  const std::vector<JsonView> all = signatures.Items();
  if (all.empty() || all.size() > kMostSignatures) {
    return Error(Code::kIntegrity, "the registry's list of its signatures is malformed");
  }
  for (const JsonView signature : all) {
    if (!are_pinned_) {
      TRY(VerifyOne(message, signature, published.value_or(kAssumedPublishTime)));
    } else if (std::ranges::any_of(keys_, [&](const Key& key) {
                 return IsSignedBy(key.value.get(), message, signature);
               })) {
      return Ok{};
    }
  }
  if (!are_pinned_) return Ok{};
  return Error(Code::kIntegrity, "no key that the policy pins signed this name, version and hash");
}

}  // namespace tidegate::npm
