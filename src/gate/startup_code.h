#pragma once

#include "gate/gate.h"

namespace tidegate {

/// For a file that Python runs at every start, with no import. Nothing if the built-in list
/// approves this very code for this package. A reviewer's approval is bound to the code too.
std::vector<Finding> JudgeStartupCode(const Gate& gate, const Candidate& candidate,
                                      std::string_view path, std::string_view code);

}  // namespace tidegate
