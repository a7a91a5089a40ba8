#include "api/access/quotas.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate::api {
namespace {

/// An install asks for a whole tree at once.
constexpr double kBurstSeconds = 10;
constexpr std::uint64_t kLargestBodiesAtOnce = 4;

}  // namespace

Result<Quotas::Share> Quotas::Take(const Caller& caller, std::uint64_t body_bytes,
                                   const ServerSettings& settings) {
  const std::scoped_lock lock(mutex_);
  Usage& usage = usage_[caller.name];
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> passed = now - std::exchange(usage.drained_at, now);
  const auto rate = static_cast<double>(settings.requests_per_second);
  usage.backlog = rate == 0 ? 0 : std::max(0.0, usage.backlog - (passed.count() * rate));
  if (rate > 0 && usage.backlog + 1 > rate * kBurstSeconds) {
    return Error(Code::kUnavailable, "{} may make {} a second (server.requests_per_second)",
                 caller.name, Count(settings.requests_per_second, "request"));
  }
  if (usage.requests >= settings.max_connections / 2 ||
      usage.body_bytes + body_bytes > kLargestBodiesAtOnce * settings.MaxBodyBytes())
    return Error(Code::kUnavailable, "{} has too many requests under way", caller.name);
  ++usage.backlog;
  ++usage.requests;
  usage.body_bytes += body_bytes;
  return Share(&usage, [this, body_bytes](Usage* held) {
    const std::scoped_lock relock(mutex_);
    --held->requests;
    held->body_bytes -= body_bytes;
  });
}

}  // namespace tidegate::api
