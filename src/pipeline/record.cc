#include "pipeline/record.h"

#include <pwd.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/limits.h"
#include "core/text.h"
#include "store/database.h"
#include "store/reviews.h"

namespace tidegate {
namespace {

thread_local std::string acting_for;

/// Such as "deb:xz-utils@5.6.0-1 malware=deny".
std::string LogLineOf(const Subject& subject, const ReportRow& row) {
  std::string line = subject.ToString();
  for (const Finding& finding : row.findings) {
    line += fmt::format(" {}={}", NameOf(finding.rule),
                        finding.IsObserved() ? "observed" : NameOf(finding.verdict));
  }
  return line;
}

void AddPackageVerdicts(const Report& report, bool with_clean_rows, Json& event) {
  std::vector<Subject> subjects = report.MostUrgentFirst();
  for (const auto& [subject, row] : report.rows()) {
    if (row.findings.empty() && with_clean_rows && !subject.ecosystem.traits().is_system)
      subjects.push_back(subject);
  }
  std::map<Subject, std::string> kept;
  std::size_t size_bytes = 0;
  for (const Subject& subject : subjects) {
    std::string line = LogLineOf(subject, report.rows().at(subject));
    size_bytes += Json(line).Compact().size() + 1;
    if (size_bytes > limits::kLoggedPackagesBytes) break;
    kept.emplace(subject, std::move(line));
  }
  Json lines = Json::Array();
  for (const auto& [subject, line] : kept) lines.Push(line);
  event.Add("packages", std::move(lines));
  if (kept.size() < subjects.size()) event.Add("more_packages", subjects.size() - kept.size());
}

void NoteMissingFeeds(const Context& context, Report& report) {
  if (!context.feeds()) return;
  for (std::string& gap : context.feeds()->Gaps()) {
    if (std::ranges::count(report.notes(), gap) == 0) report.Note(std::move(gap));
  }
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

std::vector<WaitingReview> ReviewsAskedBy(const Report& report) {
  std::vector<WaitingReview> reviews;
  std::set<ReviewKey> asked;
  for (const Subject& subject : report.MostUrgentFirst()) {
    const ReportRow& row = report.rows().at(subject);
    // No approval could let it in, so it would only waste a reviewer's time.
    if (row.verdict() == Verdict::kDeny) continue;
    for (const Finding& finding : row.findings) {
      if (!finding.review || !asked.insert(*finding.review).second) continue;
      if (reviews.size() == limits::kStoredFindings) return reviews;
      reviews.push_back({.key = *finding.review,
                         .message = finding.message,
                         .via = Join(row.via, " > "),
                         .lapses_at = finding.lapses_at,
                         .evidence = finding.output});
    }
  }
  return reviews;
}

Status QueueReviews(Context& context, Report& report) {
  std::vector<WaitingReview> reviews = ReviewsAskedBy(report);
  for (WaitingReview& review : reviews) {
    review.first_seen = context.now();
    if (!acting_for.empty())
      TRY(ReviewRequests(context.store.ledger()).AddIfFirst(review.key, acting_for));
    TRY(context.store.reviews().Enqueue(review));
  }
  if (reviews.size() == limits::kStoredFindings) {
    report.Note(fmt::format(
        "One command queues at most {} findings for review, those nearest to the project. Run it "
        "again once they are decided.",
        reviews.size()));
  }
  return Ok{};
}

Json DescribeVerdict(const Context& context, const Occasion& occasion, Report& report) {
  NoteMissingFeeds(context, report);
  if (Status saved = context.facts.Save(); !saved)
    report.Fail(std::move(saved).error().While("storing what was learnt"));
  report.feeds_used.emplace();
  if (context.feeds()) {
    for (const FeedStatus& feed : context.feeds()->status())
      report.feeds_used->push_back(feed.name);
  }

  Json details = Json::Object({{"command", occasion.command},
                               {"verdict", NameOf(report.verdict())},
                               {"policy", Digest::Of(context.policy.text).ToString()},
                               {"feeds", *report.feeds_used}});
  if (!occasion.image.empty()) details.Add("image", occasion.image);
  if (report.error()) details.Add("error", report.error()->message());
  AddPackageVerdicts(report, occasion.image.empty(), details);
  return details;
}

void RecordVerdict(Context& context, const Occasion& occasion, Report& report) {
  if (report.rows().empty() && occasion.image.empty()) return NoteMissingFeeds(context, report);
  Json details = DescribeVerdict(context, occasion, report);
  const Status recorded = context.store.ledger().Transaction(Durability::kCache, [&]() -> Status {
    TRY(QueueReviews(context, report));
    return LogEvent(context, "verdict", std::move(details));
  });
  if (!recorded) report.Fail(Error(recorded.error()).While("recording the verdict"));
}

int ExitStatusOf(const Report& report) {
  switch (report.verdict()) {
    case Verdict::kDeny:
      return 1;
    case Verdict::kError:
      return report.error() && report.error()->code() == Code::kBadInput ? 2 : 4;
    case Verdict::kReview:
      return 3;
    default:
      return 0;
  }
}

}  // namespace tidegate
