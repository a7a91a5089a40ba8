#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/package_id.h"
#include "store/reviews.h"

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
  kPinnedSource,
  kMalware,
  kDenylist,
  kNotFound,
  kDroppedEntry,
  kNoRegistryHash,
  kOutOfRange,
  kKnownTypo,
  kHallucinated,
  kAppearedLater,
  kLookalike,
  kUnfamiliar,
  kTooNew,
  kVulnerability,
  /// Only a key of the policy: such findings carry kVulnerability.
  kCriticalVulnerability,
  kSetAside,
  kDeprecated,
  kYanked,
  kLicense,
  kUnknownLicense,
  kHeldBack,
  kScriptSecrets,
  kScriptTamper,
  kScriptNetwork,
  kScriptDaemon,
  kNotReproducible,
  kStartupCode,
  kFileCollision,
  kBadSignature,
  kUnsigned,
  kManifestMismatch,
  kNewScript,
  kNewPublisher,
  kNewExecutable,
  kLostProvenance,
  kDisguisedExecutable,
  kShadowedCommand,
  kArchiveOnly,
  kCodeSecrets,
  kSuspiciousCode,
  kLoadHang,
  kNotLoaded,
};

/// Every rule that is declared.
std::vector<Rule> AllRules();
std::string_view NameOf(Rule rule);
std::optional<Rule> RuleNamed(std::string_view name);
/// The verdict of a rule that no policy can change.
std::optional<Verdict> FixedVerdictOf(Rule rule);

/// Whether a decision on this rule covers a name, rather than one release's archive.
bool IsAboutName(Rule rule);

struct Finding {
  /// Whether it would have needed review, had the policy not been set to observe.
  bool IsObserved() const { return review && !Blocks(verdict); }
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

  /// What tells it from others of its rule about the same release, such as an advisory's id.
  std::string detail;
  /// The nearest version that an advisory does not name.
  std::string fixed_version;
  /// The version that was passed over for this one.
  std::string wanted_version;
  /// When its cause ends by itself; zero for never.
  Timestamp lapses_at = 0;
  /// Set if it waits for a reviewer.
  std::optional<ReviewKey> review;
  /// Set if no stored facts would give it again, so that an image must keep the finding itself: the
  /// hash that a decision on it is bound to.
  std::optional<std::string> archive;
  /// Set if it is about a package inside the archive that was judged.
  std::optional<Release> carried;
  /// Whether it came of reading or loading the release's code.
  bool is_about_code = false;

  bool operator==(const Finding&) const = default;
};

Verdict WorstOf(const std::vector<Finding>& findings);
/// The first of the gravest. `findings` may not be empty.
const Finding& GravestOf(const std::vector<Finding>& findings);

/// "a, b, c and 2 more", for a finding's message. A package chose the items, so each is cut short.
template <typename Texts>
std::string FirstFew(const Texts& items, std::string_view separator = ", ",
                     std::size_t most_shown = 3) {
  std::string text;
  for (std::size_t shown = 0; const std::string& item : items) {
    if (shown == most_shown) return fmt::format("{} and {} more", text, items.size() - shown);
    text += fmt::format("{}{:.400}", shown++ == 0 ? "" : separator, item);
  }
  return text;
}

}  // namespace tidegate
