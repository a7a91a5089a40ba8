#include "workflow/guest_environment.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate {

std::vector<std::string> RuntimeLayout::WithVariables(std::vector<std::string> own) const {
  const auto name_of = [](std::string_view variable) { return Cut(variable, "=").first; };
  for (const std::string& variable : variables) {
    if (std::ranges::count(own, name_of(variable), name_of) == 0) own.push_back(variable);
  }
  return own;
}

bool HasSafePathFlag(const Target& target) {
  constexpr std::uint64_t kFirstMinor = 11;
  return ParseUnsigned(Split(target.python_version, ".").at(1)) >= kFirstMinor;
}

}  // namespace tidegate
