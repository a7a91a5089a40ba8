#include "verifier/pin_check.h"

namespace tidegate {

PinCheck::PinCheck(const std::vector<Pin>& pins) : pins_(pins) {
  for (const Pin& pin : pins) {
    hashers_.try_emplace(pin.integrity.algorithm(), pin.integrity.algorithm());
  }
}

void PinCheck::Update(std::string_view piece) {
  for (auto& [algorithm, hasher] : hashers_) hasher.Update(piece);
}

Result<Hash> PinCheck::Finish() {
  std::map<HashAlgorithm, Hash> hashes;
  for (auto& [algorithm, hasher] : hashers_) hashes.emplace(algorithm, hasher.Finish());
  for (const Pin& pin : pins_) {
    const Hash& hash = hashes.at(pin.integrity.algorithm());
    if (!pin.integrity.Accepts(hash)) {
      return Error(Code::kIntegrity, "{} pins {}, but the archive hashes to {}", pin.source,
                   pin.integrity.ToString(), Integrity(hash).ToString())
          .Hint("compare the mirror's copy with the publisher's release");
    }
  }
  return hashes.at(StrongestOf(pins_).integrity.algorithm());
}

}  // namespace tidegate
