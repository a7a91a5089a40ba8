#pragma once

#include <string>
#include <vector>

#include "core/json_writer.h"
#include "pipeline/context.h"

namespace tidegate {

struct Occasion {
  /// Such as "build".
  std::string command;
  /// The digest of the image that was made or used, if any. Its config lists its packages.
  std::string image;
};

/// Closes a command that judged packages: stores what it learnt, says in `report` which lists
/// were used, queues what needs review, and logs the verdict. A verdict that cannot be logged turns
/// into an error.
void RecordVerdict(Context& context, const Occasion& occasion, Report& report);

/// The two halves of RecordVerdict(), for a caller that logs in its own way. The first does the
/// first two, and gives the members of the "verdict" event.
Json DescribeVerdict(const Context& context, const Occasion& occasion, Report& report);
Status QueueReviews(Context& context, Report& report);

/// What QueueReviews() puts in the queue: up to limits::kStoredFindings, the most urgent first.
std::vector<WaitingReview> ReviewsAskedBy(const Report& report);

/// Adds an event of this kind to the log, with the members of `details`.
Status LogEvent(Context& context, std::string_view kind, Json details);

/// The name of the account that runs tidegate, or of whom this thread is acting for.
std::string CurrentUser();

/// While it lives, what this thread logs or queues for review is put down to a server's caller.
class ActingFor {
 public:
  explicit ActingFor(std::string caller);
  ActingFor(const ActingFor&) = delete;
  ActingFor& operator=(const ActingFor&) = delete;
  ~ActingFor();

 private:
  std::string former_;
};

/// 0 allow, 1 deny, 2 bad input, 3 needs review, 4 could not check or build.
int ExitStatusOf(const Report& report);

}  // namespace tidegate
