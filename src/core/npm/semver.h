#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tidegate::npm {

/// npm reads what is published loosely: "v1.2.3", "=01.2.3" and "1.2.3beta" all pass.
enum class Syntax : std::uint8_t { kLoose, kStrict };

/// A semantic version. Build metadata is dropped, since it never takes part in a comparison.
struct Version {
  /// JavaScript's largest exact integer, past which npm rejects a version.
  static constexpr std::uint64_t kMaxNumber = (std::uint64_t{1} << 53) - 1;

  static std::optional<Version> Parse(std::string_view text, Syntax syntax = Syntax::kLoose);

  std::string ToString() const;
  bool SameNumbers(const Version& other) const {
    return major == other.major && minor == other.minor && patch == other.patch;
  }
  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return (*this <=> other) == 0; }

  std::uint64_t major = 0;
  std::uint64_t minor = 0;
  std::uint64_t patch = 0;
  /// Dot-separated identifiers; empty for a release.
  std::string prerelease;
};

/// A version whose later numbers may be left out or written "x", as in a range.
struct PartialVersion {
  static std::optional<PartialVersion> Parse(std::string_view text, Syntax syntax);

  /// Numbers that were not given are zero.
  Version version;
  /// How many numbers were given, 0 to 3.
  int given = 0;
};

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
