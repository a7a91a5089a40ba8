#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "registry-mirror/http_exchange.h"

namespace tidegate {

/// The only way out to the network. Call it from many threads to fetch in parallel.
class HttpClient {
 public:
  explicit HttpClient(NetworkSettings network);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  /// Follows redirects that CheckDestination() permits, and retries what may pass. Succeeds only
  /// with 200, or 304 if an ETag was given. 404 and 410 are Code::kNotFound; all else is
  /// Code::kUnavailable.
  Result<HttpResponse> Get(const Upstream& upstream, const HttpRequest& request);
  /// As Get(), but for any method, and leaves the final status for the caller to judge. A request
  /// that writes is redirected only within its origin.
  Result<HttpResponse> Call(const Upstream& upstream, HttpRequest request);

  bool offline() const { return network_.offline; }

 private:
  Result<HttpResponse> SendWithRetries(const Upstream& upstream, const HttpRequest& request);
  Exchange SendOnce(const Upstream& upstream, const HttpRequest& request,
                    const std::string& authorization);
  /// As SendOnce(), but first learns where the upstream is, if only that can admit the request.
  Exchange Attempt(const Upstream& upstream, const HttpRequest& request,
                   const std::string& authorization);
  std::set<Endpoint> EndpointsOf(const Upstream& upstream);
  TransferLoop& Loop();
  Status CheckStillAnswering(const std::string& origin);
  void RecordOutcome(const std::string& origin, const Result<HttpResponse>& outcome);

  struct Outage {
    int failures_in_a_row = 0;
    std::int64_t last_failure_at = 0;
    std::string last_reason;
  };

  NetworkSettings network_;
  std::mutex mutex_;
  std::unique_ptr<TransferLoop> loop_;
  std::map<std::string, Outage> outages_;
  /// The private endpoints at which each https origin has answered.
  std::map<std::string, std::set<Endpoint>> endpoints_;
};

}  // namespace tidegate
