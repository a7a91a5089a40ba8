#include "resolver/npm/lockfiles/yarn_classic_syntax.h"

#include <algorithm>
#include <optional>

#include "core/json_reader.h"
#include "core/text.h"

namespace tidegate::npm {
namespace {

/// Bare words and JSON strings, between spaces and commas. Nothing if a string is malformed.
std::optional<std::vector<std::string>> Tokens(std::string_view line) {
  std::vector<std::string> tokens;
  while (!line.empty()) {
    std::size_t end = 1;
    if (line.front() == '"') {
      while (end < line.size() && line[end] != '"') end += line[end] == '\\' ? 2 : 1;
      if (end++ >= line.size()) return std::nullopt;
      const std::string_view quoted = line.substr(0, end);
      if (!Contains(quoted, "\\")) {
        tokens.emplace_back(quoted.substr(1, end - 2));
      } else if (const Result<JsonDocument> json = JsonDocument::Parse(quoted)) {
        tokens.push_back(json->root().Text());
      } else {
        return std::nullopt;
      }
    } else if (line.front() != ' ' && line.front() != ',') {
      end = std::min(line.find_first_of(" ,"), line.size());
      tokens.emplace_back(line.substr(0, end));
    }
    line.remove_prefix(end);
  }
  return tokens;
}

}  // namespace

Result<std::vector<YarnBlock>> ParseYarnBlocks(std::string_view text) {
  std::vector<YarnBlock> blocks;
  YarnBlock::Fields* section = nullptr;
  std::size_t number = 0;
  for (const std::string_view line : Split(text, "\n")) {
    ++number;
    std::string_view content = Trim(line);
    if (content.empty() || content.starts_with('#')) continue;
    const std::size_t indent = line.find_first_not_of(' ');
    const bool opens = content.ends_with(':');
    if (opens) content.remove_suffix(1);
    const std::vector<std::string> tokens = Tokens(content).value_or(std::vector<std::string>());

    if (indent == 0 && opens && !tokens.empty()) {
      blocks.push_back({.patterns = tokens});
      section = nullptr;
    } else if (indent == 2 && !blocks.empty() && opens && tokens.size() == 1) {
      section = &blocks.back().sections[tokens[0]];
    } else if (indent == 2 && !blocks.empty() && !opens && tokens.size() == 2) {
      blocks.back().fields[tokens[0]] = tokens[1];
      section = nullptr;
    } else if (indent == 4 && section != nullptr && !opens && tokens.size() == 2) {
      (*section)[tokens[0]] = tokens[1];
    } else {
      return Error(Code::kBadInput, "not a valid yarn.lock: line {} is malformed", number);
    }
  }
  return blocks;
}

}  // namespace tidegate::npm
