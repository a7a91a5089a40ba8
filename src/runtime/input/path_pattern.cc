#include "runtime/input/path_pattern.h"

#include <fnmatch.h>

#include <optional>

#include "core/text.h"

namespace tidegate {

PathPattern::PathPattern(std::string_view text, bool ignores_case)
    : flags_(ignores_case ? FNM_CASEFOLD : 0) {
  for (const std::string_view name : Split(text, "/")) {
    const bool is_stars = name.size() > 1 && name.find_first_not_of('*') == std::string_view::npos;
    names_.emplace_back(is_stars ? "**" : name);
  }
  // At the end it stands for all that is inside a folder, and not for the folder.
  if (names_.back() == "**") names_.emplace_back("*");
}

bool PathPattern::NameMatches(std::size_t at, std::string_view name) const {
  return at < names_.size() && fnmatch(names_[at].c_str(), std::string(name).c_str(), flags_) == 0;
}

bool PathPattern::Matches(std::string_view path) const {
  // Nearly every pattern is settled by this.
  if (!NameMatches(names_.size() - 1, path.substr(path.rfind('/') + 1))) return false;
  const std::vector<std::string_view> names = Split(path, "/");
  // Only the latest `**` is ever widened, which keeps a crafted pattern from taking for ever.
  std::optional<std::pair<std::size_t, std::size_t>> retry;
  std::size_t at = 0;
  for (std::size_t next = 0; next < names.size();) {
    if (at < names_.size() && names_[at] == "**") {
      retry = {++at, next};
    } else if (NameMatches(at, names[next])) {
      ++at;
      ++next;
    } else if (retry) {
      at = retry->first;
      next = ++retry->second;
    } else {
      return false;
    }
  }
  return at == names_.size();
}

bool PathPattern::MayMatchBelow(std::string_view folder) const {
  std::size_t at = 0;
  for (const std::string_view name : Split(folder, "/")) {
    if (at < names_.size() && names_[at] == "**") return true;
    if (!NameMatches(at++, name)) return false;
  }
  return at < names_.size();
}

}  // namespace tidegate
