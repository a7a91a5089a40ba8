#include "resolver/pypi/formats/setup_files.h"

#include <algorithm>

#include "core/package_id.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "resolver/pypi/formats/ini_file.h"
#include "resolver/pypi/formats/python_source.h"

namespace tidegate::pypi::formats {
namespace {

bool NamesRequirements(std::string_view name) {
  const std::string lower = ToLower(name);
  return !Contains(lower, "python") &&
         std::ranges::any_of(Words("require reqs deps dependencies extras"),
                             [&](std::string_view part) { return Contains(lower, part); });
}

void AddRequirementLines(std::string_view text, std::vector<std::string>& found) {
  for (const std::string_view line : Words(text, "\r\n")) {
    const std::string_view entry = Trim(Cut(line, "#").first);
    // A file's name would pass for a package's.
    if (!entry.ends_with(".txt") && !entry.ends_with(".in")) found.emplace_back(entry);
  }
}

/// Follows the value of `name`, such as `base + ["a", "b"]`, to its end.
void ReadPythonValue(std::string_view name, std::string_view& text,
                     std::vector<std::string>& found) {
  const bool may_be_text = name.ends_with("_requires") || name.ends_with("_require");
  // For each open bracket, whether it is a list or tuple, rather than a call, subscript or dict.
  std::vector<bool> lists;
  for (char previous = '='; !text.empty();) {
    const std::string_view token = TakePythonToken(text);
    const char first = token[0];
    if (lists.empty() && Contains(",)]}\n", token)) return;
    if (Contains("([{", token)) {
      lists.push_back(first != '{' && Contains("=+:,([", std::string_view(&previous, 1)));
    } else if (Contains(")]}", token)) {
      lists.pop_back();
    } else if (IsPythonString(token)) {
      const bool is_whole_value = lists.empty() ? previous == '=' : previous == ':';
      if ((may_be_text && is_whole_value) || (!lists.empty() && lists.back()))
        AddRequirementLines(Unquoted(token), found);
    }
    if (first != '#' && !Trim(token).empty()) previous = first;
  }
}

bool ListsRequirements(const IniSetting& setting) {
  return setting.section == "options.extras_require" ||
         (setting.section == "options" && NamesRequirements(setting.key));
}

/// An extra that asks for the project's other extras fetches nothing by the project's name.
std::vector<std::string> WithoutOwnExtras(std::vector<std::string> found, std::string_view name) {
  std::erase_if(found, [own = NormalizeName(name)](const std::string& text) {
    return Contains(text, "[") && NormalizeName(Trim(Cut(text, "[").first)) == own &&
           !Contains(text, "@");
  });
  return found;
}

}  // namespace

std::vector<std::string> RequirementsInSetupPy(std::string_view text) {
  std::vector<std::string> found;
  std::string name;
  bool is_name_next = false;
  for (std::string previous; !text.empty();) {
    const std::string_view token = TakePythonToken(text);
    if (token == " " || token == "\t" || token == "+") continue;
    if (is_name_next && IsPythonString(token) && name.empty()) name = Unquoted(token);
    const bool assigns = token == "=" || token == ":";
    is_name_next = assigns && ToLower(previous) == "name";
    if (assigns && NamesRequirements(previous)) ReadPythonValue(previous, text, found);
    previous = token[0] == '#' ? "" : Unquoted(token);
  }
  return WithoutOwnExtras(std::move(found), name);
}

std::vector<std::string> RequirementsInSetupCfg(std::string_view text) {
  std::vector<std::string> found;
  std::string name;
  for (const IniSetting& setting : IniSettings(text)) {
    if (setting.section == "metadata" && setting.key == "name") name = setting.value;
    if (!ListsRequirements(setting) || setting.value.starts_with("file:")) continue;
    if (Contains(setting.value, "\n")) {
      AddRequirementLines(setting.value, found);
      continue;
    }
    // On one line, a semicolon parts two requirements. What has quotes was meant as a marker.
    for (const std::string_view part : Words(Cut(setting.value, "#").first, ";")) {
      if (part.find_first_of("\"'") == std::string_view::npos) AddRequirementLines(part, found);
    }
  }
  return WithoutOwnExtras(std::move(found), name);
}

std::vector<std::string> IncludesInSetupCfg(std::string_view text) {
  std::vector<std::string> paths;
  for (const IniSetting& setting : IniSettings(text)) {
    std::string_view value = setting.value;
    if (!ListsRequirements(setting) || !Consume(value, "file:")) continue;
    for (const std::string_view path : Words(value, ",\n")) paths.emplace_back(Trim(path));
  }
  return paths;
}

}  // namespace tidegate::pypi::formats
