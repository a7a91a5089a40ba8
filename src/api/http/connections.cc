#include "api/http/connections.h"

#include <sys/socket.h>

#include <algorithm>

namespace tidegate::api {
namespace {

/// About 64 kB a second.
constexpr std::chrono::microseconds kTimePerByte(16);

}  // namespace

void Pace::Enter(Phase next) {
  since = Clock::now();
  phase = next;
}

void Pace::CountReceived(std::size_t size_bytes) {
  since =
      std::min(Clock::now(), since.load() + (kTimePerByte * static_cast<std::int64_t>(size_bytes)));
}

void Connections::Add(Pace& pace) {
  const std::scoped_lock lock(mutex_);
  if (open_.size() >= most_) {
    // One that waits for the server is not to blame.
    const auto waited_for_since = [](const Pace* each) {
      return each->phase == Pace::Phase::kHandling ? Pace::Clock::time_point::max()
                                                   : each->since.load();
    };
    const auto slowest = std::ranges::min_element(open_, {}, waited_for_since);
    if ((*slowest)->phase != Pace::Phase::kHandling) {
      shutdown((*slowest)->socket, SHUT_RDWR);
      open_.erase(slowest);
    }
  }
  open_.insert(&pace);
}

void Connections::Remove(Pace& pace) {
  const std::scoped_lock lock(mutex_);
  open_.erase(&pace);
}

void Connections::HangUpOnOverdue() {
  const std::scoped_lock lock(mutex_);
  const Pace::Clock::time_point cutoff = Pace::Clock::now() - patience_;
  for (const Pace* pace : open_) {
    if (pace->phase < Pace::Phase::kSending && pace->since.load() < cutoff)
      shutdown(pace->socket, SHUT_RDWR);
  }
}

void Connections::Drain(Pace::Clock::time_point deadline) {
  const auto is_busy = [&] {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(
        open_, [](const Pace* pace) { return pace->phase >= Pace::Phase::kSending; });
  };
  while (is_busy() && Pace::Clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

}  // namespace tidegate::api
