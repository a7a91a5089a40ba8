#include "resolver/pypi/formats/ini_file.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate::pypi::formats {

std::vector<IniSetting> IniSettings(std::string_view text) {
  std::vector<IniSetting> settings;
  std::string_view section;
  std::size_t key_indent = std::string_view::npos;
  for (const std::string_view whole : NonEmptyLines(text)) {
    std::string_view line = Trim(whole);
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;
    const std::size_t indent = whole.find_first_not_of(" \t");
    if (indent > key_indent) {
      (settings.back().value += '\n') += line;
    } else if (Consume(line, "[")) {
      section = Cut(line, "]").first;
      key_indent = std::string_view::npos;
    } else {
      const std::string key(Trim(TakeUntil(line, "=:")));
      line.remove_prefix(std::min<std::size_t>(line.size(), 1));
      settings.push_back({section, ToLower(key), std::string(Trim(line)), key});
      key_indent = indent;
    }
  }
  return settings;
}

}  // namespace tidegate::pypi::formats
