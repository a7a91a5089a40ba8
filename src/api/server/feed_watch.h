#pragma once

#include "api/service.h"
#include "core/ticker.h"

namespace tidegate::api {

/// Refreshes the feeds on a schedule. Whenever they or the policy change, by whatever process, it
/// audits the stored images, and tells the webhook of those whose findings it has not heard yet.
class FeedWatch {
 public:
  enum class Alerts : std::uint8_t { kSend, kLeaveToServers };
  explicit FeedWatch(Service& service, Alerts alerts = Alerts::kSend)
      : service_(service), alerts_(alerts) {}

 private:
  void Tick();
  Status RefreshFeeds();
  Status Alert(const ServerSettings& settings);

  Service& service_;
  const Alerts alerts_;
  Timestamp refreshed_at_ = 0;
  bool has_refresh_failed_ = false;
  /// The names and places of the feeds that were last refreshed.
  std::string sources_;
  std::uint64_t audited_revision_ = 0;
  Timestamp alert_again_at_ = 0;
  std::int64_t alert_pause_seconds_ = 1;
  Ticker ticker_{std::chrono::milliseconds(500), [this] { Tick(); }};
};

}  // namespace tidegate::api
