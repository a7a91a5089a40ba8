#pragma once

#include <cstdint>

#include "store/store.h"

namespace tidegate {

enum class Collect : std::uint8_t {
  /// Layers that no image uses, and files left by killed processes.
  kUnused,
  /// Also archives, metadata, script results and the guest kernel.
  kCachesToo,
};

struct Collected {
  std::size_t files = 0;
  std::uint64_t size_bytes = 0;
};

/// Waits for running builds first. A running sandbox or a mount keeps its open files. In a fleet it
/// also releases unused blobs from the registry; the count is of this home's files.
Result<Collected> CollectGarbage(const Store& store, Collect what);

}  // namespace tidegate
