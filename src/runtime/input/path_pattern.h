#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tidegate {

/// A glob for whole relative paths, as in .gitignore: `*`, `?` and `[a-z]` stay within one name,
/// and `**` stands for any number of folders.
class PathPattern {
 public:
  explicit PathPattern(std::string_view text, bool ignores_case = false);

  bool Matches(std::string_view path) const;
  /// Whether it could match something that lies below `folder`.
  bool MayMatchBelow(std::string_view folder) const;

 private:
  bool NameMatches(std::size_t at, std::string_view name) const;

  std::vector<std::string> names_;
  int flags_;
};

}  // namespace tidegate
