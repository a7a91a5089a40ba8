#pragma once

#include <string>
#include <vector>

#include "gate/policy.h"

namespace tidegate {

/// Turns facts into findings. It does no I/O, so every caller gets the same answer. Thread-safe.
class Gate {
 public:
  /// `policy` must outlive the gate.
  explicit Gate(const Policy& policy);

  /// What local lists hold against a release or its name. Ask before any request names it.
  std::vector<Finding> JudgeListed(const Release& release) const;

  /// A finding with the verdict that policy gives to its rule.
  Finding Raise(Rule rule, std::string message, std::string next_step = {}) const;
  /// What a failure to fetch or verify a package amounts to. It always blocks, whatever the policy
  /// says, because the package was not checked.
  Finding Explain(const Error& failure) const;

 private:
  struct KnownMalware {
    ReleasePattern releases;
    std::string reason;
  };

  const Policy& policy_;
  std::vector<KnownMalware> malware_;
};

}  // namespace tidegate
