#include "sandbox/guest/scope.h"

#include <algorithm>

#include "sandbox/guest/system.h"

namespace tidegate::guest {

bool IsInScope(const wire::Scope& scope, std::string_view path) {
  const auto holds = [&](std::string_view top) { return top.empty() || IsAtOrBelow(path, top); };
  return std::ranges::none_of(scope.unwatched, holds) &&
         (scope.only_paths.empty() || std::ranges::any_of(scope.only_paths, holds));
}

bool LeadsIntoScope(const wire::Scope& scope, std::string_view folder) {
  return std::ranges::any_of(scope.only_paths, [&](std::string_view wanted) {
    return IsAtOrBelow(wanted, folder) && IsInScope(scope, wanted);
  });
}

bool IsElsewhere(const wire::Scope& scope, std::string_view path) {
  if (IsAtOrBelow(path, "/tmp") || IsAtOrBelow(path, "/dev/shm")) return false;
  if (scope.folder.empty() || !IsAtOrBelow(path, scope.folder)) return true;
  path.remove_prefix(std::min(scope.folder.size(), path.size()));
  if (path.starts_with('/')) path.remove_prefix(1);
  return !IsInScope(scope, path);
}

}  // namespace tidegate::guest
