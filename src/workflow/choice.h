#pragma once

#include <optional>
#include <vector>

#include "gate/gate.h"

namespace tidegate {

/// Picks the first release that the gate allows out of those offered to it, best first.
class PolicyChoice {
 public:
  explicit PolicyChoice(const Gate& gate) : gate_(gate) {}

  /// Returns whether to stop offering.
  bool Offer(Candidate candidate);

  /// The allowed one; failing that the first, so that its findings can be reported.
  const Candidate& chosen() const { return allowed_ ? *allowed_ : *wanted_; }
  bool empty() const { return !wanted_; }
  /// Says what was wanted, what was chosen and why, if the two differ.
  std::vector<Finding> Explain() const;

 private:
  const Gate& gate_;
  std::optional<Candidate> wanted_;
  std::vector<Finding> objections_;
  std::optional<Candidate> allowed_;
};

}  // namespace tidegate
