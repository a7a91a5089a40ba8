#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "verifier/verified_archive.h"

namespace tidegate {

/// Hashes a stream once for each algorithm among the pins, which must outlive it.
class PinCheck {
 public:
  explicit PinCheck(const std::vector<Pin>& pins);

  void Update(std::string_view piece);
  /// The strongest hash, if every pin is met. Fails with Code::kIntegrity.
  Result<Hash> Finish();

 private:
  const std::vector<Pin>& pins_;
  std::map<HashAlgorithm, Hasher> hashers_;
};

}  // namespace tidegate
