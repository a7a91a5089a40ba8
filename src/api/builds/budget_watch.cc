#include "api/builds/budget_watch.h"

#include <exception>

#include "api/monitor.h"
#include "workflow/retention/budget.h"

namespace tidegate::api {

void BudgetWatch::Tick() try {
  using Clock = std::chrono::steady_clock;
  /// Whatever the policy says, a caller gets this long to use an image that it was just given.
  constexpr std::int64_t kHandOverSeconds = 60;
  const Clock::time_point start = Clock::now();
  if (start < rests_until_) return;
  const Snapshot snapshot = service_.Current();
  if (snapshot.failure) return;
  const Result<Trimmed> trimmed = KeepToBudget(*snapshot.context, Now() - kHandOverSeconds);
  Monitor& monitor = service_.monitor();
  if (!trimmed) {
    rests_until_ = start + std::chrono::minutes(5);
    return monitor.Tell("eviction-failed", Json::Object({{"message", trimmed.error().message()}}));
  }
  // Walks of a large home take at most a twentieth of one core.
  if (trimmed->has_measured) rests_until_ = start + 20 * (Clock::now() - start);
  if (trimmed->freed_bytes > 0 || !trimmed->evicted.empty()) {
    Json images = Json::Array();
    for (const Digest& image : trimmed->evicted) images.Push(image.ToString());
    monitor.Tell("evicted",
                 Json::Object({{"images", images}, {"size_bytes", trimmed->freed_bytes}}));
  }
  if (!trimmed->warning.empty())
    monitor.Tell("over-budget", Json::Object({{"message", trimmed->warning}}));
} catch (const std::exception& exception) {
  rests_until_ = std::chrono::steady_clock::now() + std::chrono::minutes(5);
  service_.monitor().Tell("eviction-failed", Json::Object({{"message", exception.what()}}));
}

}  // namespace tidegate::api
