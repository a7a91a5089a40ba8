#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "api/access/admission.h"
#include "api/access/quotas.h"
#include "api/feed_watch.h"
#include "api/http/daemon.h"
#include "api/route.h"

namespace tidegate::api {

/// Puts a service on the network: every request is admitted, routed and counted here.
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
