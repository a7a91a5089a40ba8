#pragma once

#include "gate/report.h"

namespace tidegate {

/// 0 allow, 1 deny, 2 bad input, 3 needs review, 4 could not check or build.
int ExitStatusOf(const Report& report);

}  // namespace tidegate
