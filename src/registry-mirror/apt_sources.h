#pragma once

#include <string>

#include "core/ecosystem.h"

namespace tidegate {

/// The mirror of Debian, or of its security updates, that this machine's apt uses. Empty for none.
std::string AskAptForMirror(AskProgram ask, bool security);

}  // namespace tidegate
