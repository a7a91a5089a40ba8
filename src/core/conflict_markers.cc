#include "core/conflict_markers.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate {

Status CheckNoConflictMarkers(std::string_view text) {
  text = WithoutBom(text);
  constexpr std::string_view kMarker = "\n<<<<<<<";
  const std::size_t found = text.starts_with(kMarker.substr(1)) ? 0 : text.find(kMarker);
  if (found == std::string_view::npos) return Ok{};
  return Error(Code::kBadInput, "line {} holds a merge-conflict marker",
               1 + std::ranges::count(text.substr(0, found + 1), '\n'));
}

}  // namespace tidegate
