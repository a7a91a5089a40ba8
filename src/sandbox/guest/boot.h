#pragma once

#include <string_view>

namespace tidegate::guest {

/// Does all that is the same for every task: kernel filesystems, modules, host name and loopback.
void PrepareMachine();

/// Takes the payload of Message::kWake. Every VM that is restored from one snapshot has the same
/// random numbers and the same time until then.
void Wake(std::string_view payload);

}  // namespace tidegate::guest
