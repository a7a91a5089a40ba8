#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tidegate::pypi {

/// The fields of a METADATA or PKG-INFO file, without the description that follows them.
class CoreMetadata {
 public:
  /// Nothing for a text with no Metadata-Version field.
  static std::optional<CoreMetadata> Parse(std::string_view text);

  /// Names ignore letter case. The lines of a folded value are trimmed and joined by "\n".
  std::vector<std::string_view> All(std::string_view name) const;
  /// Empty if there is none.
  std::string_view First(std::string_view name) const;

 private:
  CoreMetadata() = default;

  std::vector<std::pair<std::string, std::string>> fields_;
};

/// The licence that a release declares, as an SPDX expression where that is possible: from
/// License-Expression, else a License field that names one, else the classifiers. Several
/// classifiers are joined by AND, since they do not say whether there is a choice. A family that is
/// named without a version stays so ("BSD"), and other short text stays as written. Empty if the
/// release says nothing, or only quotes a licence with no known title.
std::string DeclaredLicense(const CoreMetadata& metadata);

}  // namespace tidegate::pypi
