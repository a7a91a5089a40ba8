#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

namespace tidegate::pypi {

struct HtmlTag {
  std::optional<std::string> Attribute(const std::string& attribute) const;

  /// Names are in lower case, and values are unescaped.
  std::string name;
  std::map<std::string, std::string> attributes;
};

/// The <a>, <base> and <meta> elements of a page, in order: all the HTML that an index needs.
Result<std::vector<HtmlTag>> FindIndexTags(std::string_view page);

}  // namespace tidegate::pypi
