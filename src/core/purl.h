#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/result.h"

namespace tidegate {

/// A package URL, as SBOMs and advisories name packages: "pkg:type/%40scope/name@1.0.0".
/// Its parts are held decoded; one that is absent is empty.
struct Purl {
  static Result<Purl> Parse(std::string_view text);
  /// The canonical spelling. Fails if a part is not valid.
  Result<std::string> ToString() const;

  std::string type;
  std::string name_space;
  std::string name;
  std::string version;
  std::map<std::string, std::string> qualifiers;
  std::string subpath;
};

}  // namespace tidegate
