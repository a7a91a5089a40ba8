#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "api/caller.h"
#include "api/settings.h"

namespace tidegate::api {

/// Keeps one caller from using up what all share: time, threads and memory. Thread-safe.
class Quotas {
 public:
  /// Gives back the request's share when it is destroyed.
  using Share = std::shared_ptr<void>;

  /// Fails if the caller is asking too fast, or has too much under way.
  Result<Share> Take(const Caller& caller, std::uint64_t body_bytes,
                     const ServerSettings& settings);

 private:
  struct Usage {
    /// Recent requests, which drain away at the allowed rate.
    double backlog = 0;
    std::chrono::steady_clock::time_point drained_at;
    std::int64_t requests = 0;
    std::uint64_t body_bytes = 0;
  };

  std::mutex mutex_;
  std::map<std::string, Usage> usage_;
};

}  // namespace tidegate::api
