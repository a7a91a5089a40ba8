#pragma once

#include <cstddef>

#include "core/process.h"

namespace tidegate::test {

/// Runs a command under ptrace, and kills it just before its `point`th system call that changes a
/// file, counting from 1 over all its threads. Gives how many it reached; 0 never kills.
std::size_t RunUntilKillPoint(const Command& command, std::size_t point);

}  // namespace tidegate::test
