#pragma once

// conda's order of versions, and the ranges with which its packages depend on each other.

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tidegate::conda {

bool IsVersion(std::string_view text);
/// Letters sort before numbers, so 3.14.0rc1 comes before 3.14.0, and 1.1.1a before 1.1.1.
std::strong_ordering CompareVersions(std::string_view a, std::string_view b);

/// Such as ">=1.2,<2.0a0" or "3.12.*|3.13.*".
class VersionSpec {
 public:
  static std::optional<VersionSpec> Parse(std::string_view text);
  bool Includes(std::string_view version) const;

 private:
  struct Clause {
    bool Includes(std::string_view version) const;

    /// "=" is for a prefix, and "!" for its opposite.
    std::string sign;
    std::string bound;
  };

  /// All clauses of any one must hold.
  std::vector<std::vector<Clause>> alternatives_;
};

/// A name, a range and a build: "python_abi 3.12.* *_cp312", or "libgcc ==14.2=*_1".
struct MatchSpec {
  static std::optional<MatchSpec> Parse(std::string_view text);
  bool Includes(std::string_view version, std::string_view its_build) const;

  std::string name;
  VersionSpec versions;
  /// With "*" for any text.
  std::string build;
};

}  // namespace tidegate::conda
