#pragma once

#include <cstdint>
#include <string_view>

namespace tidegate::guest {

/// Does all that is the same for every task: kernel filesystems, modules, host name and loopback.
void PrepareMachine();

/// Makes the kernel's random numbers depend on `entropy` from now on.
void SeedRandomness(std::string_view entropy);
void SetClock(std::uint64_t unix_time_ns);

}  // namespace tidegate::guest
