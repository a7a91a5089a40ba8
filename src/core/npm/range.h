#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/npm/semver.h"

namespace tidegate::npm {

struct RangeOptions {
  Syntax syntax = Syntax::kLoose;
  /// Otherwise a prerelease matches only a range that names one of the same three numbers.
  bool include_prerelease = false;
};

/// A node-semver range, reduced to alternatives of plain comparisons.
class Range {
 public:
  enum class Operator : std::uint8_t { kLess, kAtMost, kEqual, kAtLeast, kGreater };
  struct Comparison {
    Operator op;
    Version version;
    bool operator==(const Comparison&) const = default;
  };
  /// All of its comparisons must hold.
  using Alternative = std::vector<Comparison>;

  static std::optional<Range> Parse(std::string_view text, RangeOptions options = {});

  bool Includes(const Version& version) const;
  /// Whether the two overlap, taking prereleases as ordinary versions.
  bool Intersects(const Range& other) const;
  std::string ToString() const;

 private:
  Range() = default;
  std::vector<Alternative> alternatives_;
  bool include_prerelease_ = false;
};

/// False if either does not parse.
bool Satisfies(std::string_view version, std::string_view range, RangeOptions options = {});

}  // namespace tidegate::npm
