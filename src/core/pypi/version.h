#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tidegate::pypi {

/// A version as PEP 440 defines and orders it. "1.0" equals "1.0.0", though each keeps its
/// spelling.
class Version {
 public:
  /// Accepts every spelling that PEP 440 normalises, such as "v1.0-RC.1". Outside the local part,
  /// numbers must fit in 64 bits.
  static std::optional<Version> Parse(std::string_view text);

  /// The normal form, such as "1.0rc1".
  std::string ToString() const;

  /// True for development releases too.
  bool IsPrerelease() const { return pre_ || dev_; }
  bool HasLocalPart() const { return !local_.empty(); }
  /// Whether it is only an epoch and release numbers.
  bool IsPlain() const { return !IsPrerelease() && !post_ && !HasLocalPart(); }
  /// How many release numbers were written: three for "1.2.0".
  std::size_t precision() const { return release_.size(); }
  /// Whether the epochs and the first `count` release numbers agree. Missing numbers are zero.
  bool SharesPrefix(const Version& other, std::size_t count) const;
  bool IsPostReleaseOf(const Version& other) const;

  /// Without the "+local" part.
  Version Public() const;
  /// Its ".dev0", which comes before all of its prereleases.
  Version EarliestPrerelease() const;

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return (*this <=> other) == 0; }

 private:
  struct Prerelease {
    /// "a", "b" or "rc", which is also their order.
    std::string_view phase;
    std::uint64_t number = 0;
    auto operator<=>(const Prerelease&) const = default;
  };

  Version() = default;
  std::uint64_t NumberAt(std::size_t position) const;

  std::uint64_t epoch_ = 0;
  std::vector<std::uint64_t> release_;
  std::optional<Prerelease> pre_;
  std::optional<std::uint64_t> post_;
  std::optional<std::uint64_t> dev_;
  /// In lower case; numbers have no leading zeros.
  std::vector<std::string> local_;
};

}  // namespace tidegate::pypi
