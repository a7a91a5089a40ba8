#pragma once

#include <array>
#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "api/http/message.h"
#include "core/json_writer.h"
#include "core/ticker.h"

namespace tidegate::api {

/// What the operator sees: JSON lines on standard error, metrics and health. Thread-safe. Lines are
/// written in batches, and dropped if nobody reads them, so that no request waits for them.
class Monitor {
 public:
  ~Monitor() { Flush(); }

  /// `route` is the pattern that matched, or empty, and must live for ever.
  void Answered(const Request& request, std::string_view route, int status,
                std::chrono::microseconds took);
  /// Writes a line with the members of `details`.
  void Tell(std::string_view event, Json details = Json::Object());
  /// Adds one to a series, such as `builds_total{state="built"}`.
  void Increment(const std::string& series);
  /// Says how a part, such as "policy", is doing. A failure shows in health until the next success.
  void SetHealth(const std::string& part, const Status& status);

  /// Messages may name the server's files.
  Json Health(bool with_messages) const;
  std::string Metrics() const;

 private:
  static constexpr std::array<std::int64_t, 8> kBucketsMicros = {
      1'000, 5'000, 20'000, 100'000, 500'000, 2'000'000, 10'000'000, 60'000'000};
  struct RouteCounts {
    std::map<int, std::uint64_t> by_status;
    std::array<std::uint64_t, kBucketsMicros.size()> within{};
    std::uint64_t count = 0;
    std::chrono::microseconds total{};
  };
  void AppendLocked(std::string_view line);
  void Flush();

  mutable std::mutex mutex_;
  std::mutex writing_;
  std::string lines_;
  std::map<std::string_view, RouteCounts> routes_;
  std::map<std::string, std::uint64_t> counters_;
  std::map<std::string, std::string> problems_;
  Ticker flusher_{std::chrono::milliseconds(50), [this] { Flush(); }};
};

}  // namespace tidegate::api
