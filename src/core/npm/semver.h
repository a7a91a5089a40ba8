#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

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

}  // namespace tidegate::npm
