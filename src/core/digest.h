#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "core/hash.h"
#include "core/result.h"

namespace tidegate {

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
