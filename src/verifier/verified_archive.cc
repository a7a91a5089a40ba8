#include "verifier/verified_archive.h"

#include <algorithm>
#include <cassert>

namespace tidegate {

const Pin& StrongestOf(const std::vector<Pin>& pins) {
  assert(!pins.empty());
  return *std::ranges::max_element(pins, {},
                                   [](const Pin& pin) { return pin.integrity.algorithm(); });
}

Result<VerifiedArchive> VerifiedArchive::Verify(const std::vector<Pin>& pins, std::string bytes) {
  const Hash strongest = Hash::Of(StrongestOf(pins).integrity.algorithm(), bytes);
  for (const Pin& pin : pins) {
    const HashAlgorithm algorithm = pin.integrity.algorithm();
    const Hash hash = algorithm == strongest.algorithm() ? strongest : Hash::Of(algorithm, bytes);
    if (!pin.integrity.Accepts(hash)) {
      return Error(Code::kIntegrity, "{} pins {}, but the archive hashes to {}", pin.source,
                   pin.integrity.ToString(), Integrity(hash).ToString())
          .Hint("compare the mirror's copy with the publisher's release");
    }
  }
  return VerifiedArchive(std::move(bytes), strongest);
}

}  // namespace tidegate
