#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

namespace tidegate::npm {

/// One top-level block of a version 1 yarn.lock, whose syntax only resembles YAML.
struct YarnBlock {
  using Fields = std::map<std::string, std::string>;

  /// Each "name@range" that it answers. Never empty.
  std::vector<std::string> patterns;
  Fields fields;
  std::map<std::string, Fields> sections;
};

/// A syntax error names its line.
Result<std::vector<YarnBlock>> ParseYarnBlocks(std::string_view text);

}  // namespace tidegate::npm
