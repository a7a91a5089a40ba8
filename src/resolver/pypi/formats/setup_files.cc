#include "resolver/pypi/formats/setup_files.h"

#include <algorithm>

#include "core/package_id.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::pypi::formats {
namespace {

bool NamesRequirements(std::string_view name) {
  const std::string lower = ToLower(name);
  return !Contains(lower, "python") &&
         std::ranges::any_of(Words("require reqs deps dependencies extras"),
                             [&](std::string_view part) { return Contains(lower, part); });
}

/// Takes one token of Python: a comment, a string with its quotes, a word or a character.
std::string_view TakePythonToken(std::string_view& text) {
  std::size_t size = 1;
  const auto is_word = [&](std::size_t at) { return IsAlphanumeric(text[at]) || text[at] == '_'; };
  if (text[0] == '#') {
    size = text.find('\n');
  } else if (text[0] == '"' || text[0] == '\'') {
    const std::string triple(3, text[0]);
    const std::string quote = text.starts_with(triple) ? triple : triple.substr(2);
    for (size = quote.size(); size < text.size() && !text.substr(size).starts_with(quote); ++size) {
      if (text[size] == '\\') ++size;
    }
    size += quote.size();
  } else if (is_word(0)) {
    while (size < text.size() && is_word(size)) ++size;
  }
  const std::string_view token = text.substr(0, size);
  text.remove_prefix(token.size());
  return token;
}

bool IsPythonString(std::string_view token) {
  return token.starts_with('"') || token.starts_with('\'');
}

/// Any other token is returned as it is.
std::string Unquoted(std::string_view token) {
  if (!IsPythonString(token)) return std::string(token);
  const std::size_t quotes = std::min(token.find_first_not_of(token[0]), token.size() / 2);
  const std::string_view inner = token.substr(quotes, token.size() - (2 * quotes));
  return ReplaceAll(ReplaceAll(inner, "\\n", "\n"), "\\", "");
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

struct IniSetting {
  std::string_view section;
  std::string key;
  std::string value;
};

/// As in Python's configparser, a value goes on while lines are indented further than its key.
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
      const std::string key = ToLower(Trim(TakeUntil(line, "=:")));
      line.remove_prefix(std::min<std::size_t>(line.size(), 1));
      settings.push_back({section, key, std::string(Trim(line))});
      key_indent = indent;
    }
  }
  return settings;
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
