#pragma once

#include "core/unique_fd.h"

namespace tidegate::guest {

/// From now on, the calling process and all that it starts wait for a CallSupervisor whenever they
/// start a program or change a file by its path. Calls that would get around that fail. Returns the
/// supervisor's end; while that is open, the kernel lets the task install no supervisor of its own.
UniqueFd InstallCallFilter();

/// Set in the number of a call of the x32 ABI.
inline constexpr int kX32Bit = 0x4000'0000;

}  // namespace tidegate::guest
