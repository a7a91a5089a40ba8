#include "api/builds/job_state.h"

#include <algorithm>
#include <array>

namespace tidegate::api {
namespace {

constexpr auto kJobStateNames =
    std::to_array<std::string_view>({"queued", "running", "built", "refused", "review", "failed"});

}  // namespace

std::string_view NameOf(JobState state) {
  return kJobStateNames.at(static_cast<std::size_t>(state));
}

JobState JobStateNamed(std::string_view name) {
  const auto* found = std::ranges::find(kJobStateNames, name);
  if (found == kJobStateNames.end()) return JobState::kFailed;
  return static_cast<JobState>(found - kJobStateNames.begin());
}

}  // namespace tidegate::api
