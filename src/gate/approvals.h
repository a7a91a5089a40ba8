#pragma once

#include <string>
#include <vector>

#include "gate/gate.h"

namespace tidegate {

/// The approvals in force for a release's name, or for that release with those bytes.
std::vector<const Decision*> ApprovalsFor(const Gate& gate, const Subject& release,
                                          const std::string& integrity);

}  // namespace tidegate
