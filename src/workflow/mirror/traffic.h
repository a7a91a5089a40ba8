#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace tidegate::mirror {

/// Whether the mirror is in the middle of somebody's install. Thread-safe.
class Traffic {
 public:
  using Clock = std::chrono::steady_clock;

  /// Counts a request as being worked on while it lives.
  class Working {
   public:
    explicit Working(Traffic& traffic) : traffic_(traffic) { ++traffic_.working_; }
    Working(const Working&) = delete;
    Working& operator=(const Working&) = delete;
    ~Working() { --traffic_.working_; }

   private:
    Traffic& traffic_;
  };

  void NoteServed() { last_served_.store(Clock::now(), std::memory_order_relaxed); }

  /// For a request that is Working, and began to wait at `since`: sleeps a moment and returns true,
  /// unless it has waited long enough, or no other request could still bring what it waits for.
  bool Pause(Clock::time_point since);

 private:
  std::atomic<std::int64_t> working_ = 0;
  std::atomic<Clock::time_point> last_served_;
};

}  // namespace tidegate::mirror
