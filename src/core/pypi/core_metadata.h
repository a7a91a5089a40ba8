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

}  // namespace tidegate::pypi
