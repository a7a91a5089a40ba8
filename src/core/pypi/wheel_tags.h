#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/package_id.h"
#include "core/pypi/version.h"
#include "core/target.h"

namespace tidegate::pypi {

/// Which wheels a target can install, and which of them it prefers.
class WheelTags {
 public:
  explicit WheelTags(const Target& target);

  /// Lower is better: by tag, then by build number.
  struct Rank {
    /// The place of its best tag in the target's order.
    std::size_t tag = 0;
    /// The digits of the build tag, and what follows them.
    std::optional<std::pair<std::uint64_t, std::string>> build;

    std::strong_ordering operator<=>(const Rank& other) const;
    bool operator==(const Rank&) const = default;
  };
  /// Nothing if the file is no wheel for the target. Its name and version are not judged.
  std::optional<Rank> RankOf(std::string_view filename) const;

 private:
  using Places = std::map<std::string, std::size_t, std::less<>>;

  std::optional<std::size_t> PlaceOf(std::string_view python_and_abi,
                                     std::string_view platform) const;

  /// Pairs such as "cp313-abi3": those that go with a platform, and those that go with "any".
  Places native_;
  Places pure_;
  Places platforms_;
};

/// The version in the name of a wheel or source archive of `package`. Nothing for another
/// package's file, for kinds that installers ignore, such as eggs, or for a name with a slash.
std::optional<Version> VersionInFilename(const PackageId& package, std::string_view filename);

}  // namespace tidegate::pypi
