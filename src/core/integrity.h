#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/digest.h"

namespace tidegate {

/// What an archive must hash to: one or more values of a single algorithm. Never empty.
class Integrity {
 public:
  /// Reads a Subresource Integrity list and keeps its strongest algorithm. Gives nothing for a
  /// list with no usable hash, so that an empty or unknown one cannot pass as verified.
  static std::optional<Integrity> Parse(std::string_view text);
  explicit Integrity(Hash hash) : hashes_{std::move(hash)} {}

  HashAlgorithm algorithm() const { return hashes_.front().algorithm(); }
  const std::vector<Hash>& hashes() const { return hashes_; }
  bool Accepts(const Hash& hash) const;
  /// Whether no archive could satisfy both. Different algorithms never contradict by themselves.
  bool Contradicts(const Integrity& other) const;
  std::string ToString() const;
  bool operator==(const Integrity&) const = default;

 private:
  std::vector<Hash> hashes_;
};

}  // namespace tidegate
