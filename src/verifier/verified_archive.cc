#include "verifier/verified_archive.h"

#include <algorithm>
#include <cassert>

#include "verifier/pin_check.h"

namespace tidegate {

const Pin& StrongestOf(const std::vector<Pin>& pins) {
  assert(!pins.empty());
  return *std::ranges::max_element(pins, {},
                                   [](const Pin& pin) { return pin.integrity.algorithm(); });
}

Result<VerifiedArchive> VerifiedArchive::Verify(const std::vector<Pin>& pins, std::string bytes) {
  PinCheck check(pins);
  check.Update(bytes);
  Hash strongest = TRY(check.Finish());
  return VerifiedArchive(std::move(bytes), std::move(strongest));
}

}  // namespace tidegate
