#pragma once

#include <cstddef>
#include <functional>

namespace tidegate {

/// Like ParallelFor(), for work that may or may not need the network. It starts a thread for each
/// core, and another whenever one calls NoteWaiting(): on cached work, more only get in each
/// other's way.
void ParallelFetch(std::size_t count, std::size_t most_threads,
                   const std::function<void(std::size_t)>& work);

/// Says that this thread is about to wait for the network.
void NoteWaiting();

}  // namespace tidegate
