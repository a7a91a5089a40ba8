#include "workflow/exit_status.h"

namespace tidegate {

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
