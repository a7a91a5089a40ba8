// An npm registry signs "name@version:integrity" with ECDSA over P-256 and SHA-256.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_reader.h"
#include "core/timestamp.h"

struct evp_pkey_st;

namespace tidegate::npm {

/// The keys of one registry. Thread-safe.
class RegistryKeys {
 public:
  /// From the document at /-/npm/v1/keys. Keys of other kinds are left out.
  static RegistryKeys Published(JsonView document);
  /// Each is a public key in base64 DER, as that document spells it.
  static Result<RegistryKeys> Pinned(const std::vector<std::string>& keys);

  bool empty() const { return keys_.empty(); }

  /// As for npm, every one of `signatures` must hold, by a key that had not expired when the
  /// release was published. With pinned keys, one signature by any of them is enough.
  /// Code::kNotFound if a signature names a key that is not here, else Code::kIntegrity.
  Status Verify(std::string_view message, JsonView signatures,
                std::optional<Timestamp> published) const;

 private:
  struct Key {
    std::string id;
    std::optional<Timestamp> expires;
    std::shared_ptr<evp_pkey_st> value;
  };

  Status VerifyOne(std::string_view message, JsonView signature, Timestamp published) const;

  std::vector<Key> keys_;
  bool are_pinned_ = false;
};

}  // namespace tidegate::npm
