#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tidegate::pypi {

struct HtmlTag {
  std::optional<std::string> Attribute(const std::string& attribute) const;

  /// Names are in lower case, and values are unescaped.
  std::string name;
  std::map<std::string, std::string> attributes;
};

/// The start tags with one of `names`, outside comments and scripts: all the HTML that an index
/// needs. Nothing if the page ends inside a tag or comment.
std::optional<std::vector<HtmlTag>> FindHtmlTags(std::string_view html,
                                                 const std::vector<std::string_view>& names);

}  // namespace tidegate::pypi
