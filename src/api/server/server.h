#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "api/access/caller.h"
#include "api/http/daemon.h"
#include "api/route.h"
#include "api/server/authentication.h"
#include "api/server/feed_watch.h"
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

/// Every route. The first that matches is taken. Each call makes handlers with fresh caches.
std::vector<Route> AllRoutes();

/// Puts a service on the network: every request is authenticated, routed and counted here.
class Server {
 public:
  /// Also resumes the builds that an earlier server left.
  static Result<std::unique_ptr<Server>> Start(Service& service, std::string_view address);

  const std::string& url() const { return url_; }
  /// Refuses new work, gives what is under way a few seconds, and commits the audit log. The
  /// process may then exit at once.
  Status WindDown();

 private:
  explicit Server(Service& service) : service_(service) {}
  Reception Receive(Request& request);
  std::optional<Response> FindRoute(Request& request, const Route*& found) const;
  Response Answer(const Route& route, const Request& request);

  Service& service_;
  const std::vector<Route> routes_ = AllRoutes();
  Exposure exposure_;
  Quotas quotas_;
  std::string url_;
  std::atomic<bool> is_closing_ = false;
  std::unique_ptr<FeedWatch> feed_watch_;
  std::unique_ptr<Daemon> daemon_;
};

}  // namespace tidegate::api
