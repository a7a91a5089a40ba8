#include "workflow/mirror/traffic.h"

#include <algorithm>
#include <thread>

namespace tidegate::mirror {

bool Traffic::Pause(Clock::time_point since) {
  using namespace std::chrono_literals;
  // The longest wait stays below the time that any client gives a request.
  constexpr auto kLongest = 8s;
  constexpr auto kQuiet = 1s;
  const Clock::time_point now = Clock::now();
  const bool is_quiet = working_ == 1 && now - std::max(since, last_served_.load()) >= kQuiet;
  if (is_quiet || now - since >= kLongest) return false;
  --working_;
  std::this_thread::sleep_for(100ms);
  ++working_;
  return true;
}

}  // namespace tidegate::mirror
