#pragma once

#include <cstdint>
#include <string_view>

namespace tidegate::api {

enum class JobState : std::uint8_t { kQueued, kRunning, kBuilt, kRefused, kReview, kFailed };

constexpr bool HasEnded(JobState state) {
  return state != JobState::kQueued && state != JobState::kRunning;
}

/// As the ledger and the API spell it.
std::string_view NameOf(JobState state);
/// An unknown name reads as kFailed, so that nobody waits for that job or takes it for built.
JobState JobStateNamed(std::string_view name);

}  // namespace tidegate::api
