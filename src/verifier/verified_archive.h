#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/integrity.h"
#include "core/result.h"

namespace tidegate {

/// A hash that an archive must have, and who says so, as in "the lockfile".
struct Pin {
  std::string_view source;
  Integrity integrity;
};

/// Bytes that matched every pin. Archive parsers take only this, so that nothing unverified is
/// parsed. It owns the bytes that were hashed: a path could be swapped afterwards.
class VerifiedArchive {
 public:
  /// `pins` may not be empty. Fails with Code::kIntegrity.
  static Result<VerifiedArchive> Verify(const std::vector<Pin>& pins, std::string bytes);

  std::string_view bytes() const { return bytes_; }
  /// By the strongest algorithm among the pins.
  const Hash& hash() const { return hash_; }

 private:
  VerifiedArchive(std::string bytes, Hash hash)
      : bytes_(std::move(bytes)), hash_(std::move(hash)) {}

  std::string bytes_;
  Hash hash_;
};

/// The pin whose algorithm is strongest; the first of several.
const Pin& StrongestOf(const std::vector<Pin>& pins);

}  // namespace tidegate
