#include "api/monitor.h"

#include "core/text.h"
#include "core/timestamp.h"
#include "core/version.h"

namespace tidegate::api {
namespace {

constexpr std::size_t kUnwrittenLinesBytes = 16 << 20;

std::string QuotedForLog(std::string_view text) {
  text = text.substr(0, 500);
  return IsAlphanumericOr(text, "/.-_@%:+") ? fmt::format("\"{}\"", text) : Json(text).Compact();
}

double InSeconds(std::int64_t micros) {
  return static_cast<double>(micros) / 1e6;
}

}  // namespace

void Monitor::AppendLocked(std::string_view line) {
  if (lines_.size() < kUnwrittenLinesBytes) {
    lines_.append(line).push_back('\n');
  } else {
    ++counters_["dropped_lines_total"];
  }
}

void Monitor::Answered(const Request& request, std::string_view route, int status,
                       std::chrono::microseconds took) {
  const std::string line = fmt::format(
      R"({{"event":"request","at":"{}","method":{},"path":{},"status":{},"micros":{},"caller":"{}"}})",
      FormatTimestamp(Now()), QuotedForLog(request.method), QuotedForLog(request.path), status,
      took.count(), request.caller.name);
  const std::scoped_lock lock(mutex_);
  AppendLocked(line);
  RouteCounts& counts = routes_[route];
  ++counts.by_status[status];
  ++counts.count;
  counts.total += took;
  for (std::size_t i = 0; i < kBucketsMicros.size(); ++i)
    counts.within[i] += took.count() <= kBucketsMicros[i] ? 1 : 0;
}

void Monitor::Tell(std::string_view event, Json details) {
  const std::string line = details.Add("event", event).Add("at", FormatTimestamp(Now())).Compact();
  const std::scoped_lock lock(mutex_);
  AppendLocked(line);
}

void Monitor::Increment(const std::string& series) {
  const std::scoped_lock lock(mutex_);
  ++counters_[series];
}

void Monitor::SetHealth(const std::string& part, const Status& status) {
  std::unique_lock lock(mutex_);
  const bool is_news =
      status ? problems_.erase(part) > 0
             : std::exchange(problems_[part], status.error().message()) != status.error().message();
  lock.unlock();
  if (!is_news) return;
  Json details = Json::Object({{"part", part}});
  if (!status) details.Add("message", status.error().message());
  Tell(status ? "recovered" : "problem", std::move(details));
}

Json Monitor::Health(bool with_messages) const {
  const std::scoped_lock lock(mutex_);
  Json problems = Json::Array();
  for (const auto& [part, message] : problems_) {
    Json problem = Json::Object({{"part", part}});
    problems.Push(with_messages ? problem.Add("message", message) : problem);
  }
  return Json::Object({{"status", problems_.empty() ? "ok" : "degraded"},
                       {"version", ProductVersion()},
                       {"problems", problems}});
}

std::string Monitor::Metrics() const {
  const std::scoped_lock lock(mutex_);
  std::string text = "# TYPE tidegate_requests_total counter\n";
  for (const auto& [route, counts] : routes_) {
    for (const auto& [status, count] : counts.by_status) {
      text += fmt::format("tidegate_requests_total{{route=\"{}\",status=\"{}\"}} {}\n", route,
                          status, count);
    }
  }
  text += "# TYPE tidegate_request_seconds histogram\n";
  for (const auto& [route, counts] : routes_) {
    for (std::size_t i = 0; i < kBucketsMicros.size(); ++i) {
      text += fmt::format("tidegate_request_seconds_bucket{{route=\"{}\",le=\"{}\"}} {}\n", route,
                          InSeconds(kBucketsMicros[i]), counts.within[i]);
    }
    text += fmt::format(
        "tidegate_request_seconds_bucket{{route=\"{0}\",le=\"+Inf\"}} {1}\n"
        "tidegate_request_seconds_count{{route=\"{0}\"}} {1}\n"
        "tidegate_request_seconds_sum{{route=\"{0}\"}} {2}\n",
        route, counts.count, InSeconds(counts.total.count()));
  }
  std::string_view last_name;
  for (const auto& [series, count] : counters_) {
    const std::string_view name = Cut(series, "{").first;
    if (std::exchange(last_name, name) != name)
      text += fmt::format("# TYPE tidegate_{} counter\n", name);
    text += fmt::format("tidegate_{} {}\n", series, count);
  }
  return text +
         fmt::format("# TYPE tidegate_problems gauge\ntidegate_problems {}\n", problems_.size());
}

void Monitor::Flush() {
  const std::scoped_lock in_order(writing_);
  std::unique_lock lock(mutex_);
  const std::string lines = std::exchange(lines_, {});
  lock.unlock();
  std::ignore = WriteAll(STDERR_FILENO, lines);
}

}  // namespace tidegate::api
