#include "workflow/record.h"

#include <pwd.h>

#include <array>

#include "core/text.h"
#include "store/database.h"
#include "store/review_requests.h"

namespace tidegate {
namespace {

thread_local std::string acting_for;

/// One line a package, such as "npm:rc@1.2.9 malware=deny".
Json VerdictsOf(const Report& report, bool with_clean_rows) {
  Json lines = Json::Array();
  for (const auto& [subject, row] : report.rows()) {
    if (row.findings.empty() && (!with_clean_rows || subject.ecosystem == Ecosystem::kDebian))
      continue;
    std::string line = subject.ToString();
    for (const Finding& finding : row.findings) {
      line += fmt::format(" {}={}", NameOf(finding.rule),
                          finding.IsObserved() ? "observed" : NameOf(finding.verdict));
    }
    lines.Push(line);
  }
  return lines;
}

}  // namespace

ActingFor::ActingFor(std::string caller) : former_(std::exchange(acting_for, std::move(caller))) {}

ActingFor::~ActingFor() {
  acting_for = std::move(former_);
}

std::string CurrentUser() {
  if (!acting_for.empty()) return acting_for;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : fmt::format("uid {}", geteuid());
}

Status LogEvent(Context& context, std::string_view kind, Json details) {
  return context.store.log().Append(
      Now(), details.Add("event", kind).Add("user", CurrentUser()).Compact());
}

Status QueueReviews(Context& context, const Report& report) {
  for (const auto& [subject, row] : report.rows()) {
    // No approval could let it in, so it would only waste a reviewer's time.
    if (row.verdict() == Verdict::kDeny) continue;
    for (const Finding& finding : row.findings) {
      if (!finding.review) continue;
      if (!acting_for.empty())
        TRY(ReviewRequests(context.store.ledger()).AddIfFirst(*finding.review, acting_for));
      TRY(context.store.reviews().Enqueue({*finding.review, finding.message, Join(row.via, " > "),
                                           context.gate.now(), finding.lapses_at, finding.output}));
    }
  }
  return Ok{};
}

Json DescribeVerdict(const Context& context, const Occasion& occasion, Report& report) {
  report.feeds_used.emplace();
  if (context.gate.feeds()) {
    for (const FeedStatus& feed : context.gate.feeds()->status())
      report.feeds_used->push_back(feed.name);
  }

  Json details = Json::Object({{"command", occasion.command},
                               {"verdict", NameOf(report.verdict())},
                               {"policy", Digest::Of(context.policy.text).ToString()},
                               {"feeds", *report.feeds_used}});
  if (!occasion.image.empty()) details.Add("image", occasion.image);
  if (report.error()) details.Add("error", report.error()->message());
  details.Add("packages", VerdictsOf(report, occasion.image.empty()));
  return details;
}

void RecordVerdict(Context& context, const Occasion& occasion, Report& report) {
  if (report.rows().empty() && occasion.image.empty()) return;
  Json details = DescribeVerdict(context, occasion, report);
  const Status recorded = context.store.ledger().Transaction(Durability::kCache, [&]() -> Status {
    TRY(QueueReviews(context, report));
    return LogEvent(context, "verdict", std::move(details));
  });
  if (!recorded) report.Fail(Error(recorded.error()).While("recording the verdict"));
}

}  // namespace tidegate
