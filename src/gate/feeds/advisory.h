#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/package_id.h"

namespace tidegate {

enum class Severity : std::uint8_t { kUnknown, kLow, kModerate, kHigh, kCritical };

/// "unknown", "low", "moderate", "high" or "critical".
std::string_view NameOf(Severity severity);

/// One edge of an OSV range.
struct RangeEvent {
  enum class Kind : std::uint8_t { kIntroduced, kFixed, kLastAffected, kLimit };

  Kind kind = Kind::kIntroduced;
  std::string version;
};

/// Events in any order, which may describe several intervals.
using AffectedRange = std::vector<RangeEvent>;

/// What one OSV record says about one package.
struct Advisory {
  /// A bound that cannot be parsed widens its range. A version that cannot be parsed is affected if
  /// it is listed as spelt, or if every version is.
  bool Affects(std::string_view version) const;
  bool AffectsEveryVersion() const;
  /// The lowest fixed version above `version` that this advisory does not affect in turn.
  std::optional<std::string> NearestFix(std::string_view version) const;
  /// Whether that very version is a "fixed" event, and is not affected.
  bool IsFixedBy(std::string_view version) const;

  /// Each as comparisons that must all hold, like ">=1.0.0 <1.2.0". Those that end at a limit are
  /// left out.
  std::vector<std::string> Intervals() const;

  std::string id;
  std::string summary;
  std::vector<std::string> aliases;
  bool is_malware = false;
  Severity severity = Severity::kUnknown;

  /// Decides how versions are ordered.
  Ecosystem ecosystem;
  std::vector<std::string> versions;
  std::vector<AffectedRange> ranges;
};

}  // namespace tidegate
