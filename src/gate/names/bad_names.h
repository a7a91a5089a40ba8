#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/package_id.h"

namespace tidegate {

/// What a list of bad names says about one of them.
struct ListedName {
  enum class Kind : std::uint8_t { kTypo, kHallucinated };

  Kind kind;
  std::string reason;
  /// The right name, in the same ecosystem. May be empty.
  std::string suggestion;
};

/// Rows of a package, the name that was meant and a reason, separated by tabs.
std::string_view KnownTypoList();
std::string_view HallucinatedList();

/// What the lists under allowlists/ say about a name that is never the right one to install: a
/// known typosquat, an invention of language models, or a module's name asked for as a
/// package. Ignores letter case. Any thread may call it.
std::optional<ListedName> FindBuiltInBadName(const PackageId& package);

}  // namespace tidegate
