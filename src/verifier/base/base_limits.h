#pragma once

#include "core/limits.h"

/// Bounds on a base image; docs/limits.md lists them for users.
namespace tidegate::limits {

inline constexpr std::size_t kBaseLayers = 128;
/// Of all its layers as they are fetched, again once they are inflated, and again once they are
/// flattened, where each hard link is a copy.
inline constexpr std::uint64_t kBaseBytes = 16 * kGiB;
inline constexpr std::size_t kBaseEntries = 1'000'000;
inline constexpr std::uint64_t kBaseConfigBytes = 8 * kMiB;

}  // namespace tidegate::limits
