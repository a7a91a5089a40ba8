#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tidegate {

/// In rising rank: the verdict on a whole is the highest among its parts.
enum class Verdict : std::uint8_t { kAllow, kWarn, kReview, kError, kDeny };

std::string_view NameOf(Verdict verdict);
/// The verdicts that a policy may give to a rule; "error" is not one.
std::optional<Verdict> SettableVerdictNamed(std::string_view name);
constexpr bool Blocks(Verdict verdict) {
  return verdict > Verdict::kWarn;
}

enum class Rule : std::uint8_t {
  kIntegrity,
  kUnsafeArchive,
  kInvalidName,
  kCouldNotCheck,
  kScriptFailed,
  kOptionalSkipped,
  // Policy may set those from here on.
  kSource,
  kMalware,
  kDenylist,
  kNotFound,
  kDroppedEntry,
  kNoRegistryHash,
};

std::string_view NameOf(Rule rule);
std::optional<Rule> RuleNamed(std::string_view name);
/// The verdict of a rule that no policy can change.
std::optional<Verdict> FixedVerdictOf(Rule rule);

struct Finding {
  Rule rule;
  Verdict verdict;
  /// What was found, and why it matters. May quote untrusted text.
  std::string message;
  /// What to do about it. Never a way around the gate.
  std::string next_step;
  /// The package that was probably meant.
  std::string suggestion;
  /// Untrusted lines that bear on it, such as the end of a script's output.
  std::string output;

  bool operator==(const Finding&) const = default;
};

}  // namespace tidegate
