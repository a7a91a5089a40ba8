#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tidegate::pypi::formats {

struct IniSetting {
  /// Points into the file's text.
  std::string_view section;
  /// In lower case.
  std::string key;
  std::string value;
  /// As it was written.
  std::string spelling;
};

/// As in Python's configparser, a value goes on while lines are indented further than its key.
std::vector<IniSetting> IniSettings(std::string_view text);

}  // namespace tidegate::pypi::formats
