#include "api/access/review_quota.h"

#include <algorithm>
#include <set>

#include "api/access/tokens.h"
#include "api/monitor.h"
#include "api/settings.h"
#include "core/text.h"
#include "store/review_requests.h"

namespace tidegate::api {
namespace {

bool IsReviewer(const TokenTable& tokens, const std::string& name) {
  return std::ranges::any_of(tokens, [&](const auto& entry) {
    const Caller holder = entry.second.Holder();
    return holder.name == name && holder.May(Permission::kReview);
  });
}

}  // namespace

bool HoldToReviewQuota(Service& service, const std::string& caller, Report& report) {
  std::set<ReviewKey> in_report;
  for (const auto& [subject, row] : report.rows()) {
    for (const Finding& finding : row.findings) {
      if (finding.review) in_report.insert(*finding.review);
    }
  }
  if (in_report.empty()) return false;

  const Snapshot snapshot = service.Current();
  // The record of who asked goes with a finding, and it is what stops a reviewer approving their
  // own.
  if (IsReviewer(*snapshot.tokens, caller)) return false;
  const std::int64_t most = snapshot.settings->max_waiting_reviews;
  const Result<std::int64_t> dropped =
      ReviewRequests(snapshot.context->store.ledger()).DropOldest(caller, most, in_report);
  // The verdict stands without this, and the caller's next request tries again.
  service.monitor().SetHealth("reviews", dropped ? Status(Ok{}) : dropped.error());
  if (!dropped || *dropped == 0) return false;
  service.monitor().Tell("reviews-dropped",
                         Json::Object({{"caller", caller}, {"count", *dropped}}));
  report.Note(fmt::format(
      "A caller may have {} waiting for review (server.max_waiting_reviews), so this one's oldest "
      "{} left the queue. Asking for a package again puts it back.",
      Count(most, "finding"), *dropped));
  return true;
}

}  // namespace tidegate::api
