#pragma once

#include <cstdint>

namespace tidegate {

/// The rate of the host's time-stamp counter, which an emulated guest reads as its own. Measured on
/// the first call, in 10 ms: /proc/cpuinfo has only the rate of the moment, which may differ.
std::uint64_t HostTscKhz();

}  // namespace tidegate
