#pragma once

#include <cstddef>
#include <functional>

namespace tidegate {

/// The cores that this process may use.
std::size_t CoreCount();

/// Calls `work` for 0 to `count` - 1 on up to `threads` threads, and waits for them all.
void ParallelFor(std::size_t count, std::size_t threads,
                 const std::function<void(std::size_t)>& work);

/// Held around work that needs much memory and a whole core, such as inflating an archive. Many
/// threads may wait on the network, but only as many as there are cores hold this at once.
class CoreSlot {
 public:
  CoreSlot();
  CoreSlot(const CoreSlot&) = delete;
  CoreSlot& operator=(const CoreSlot&) = delete;
  ~CoreSlot();
};

}  // namespace tidegate
