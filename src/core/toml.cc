#include "core/toml.h"

#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "core/json_writer.h"
#include "core/text.h"

namespace tidegate {
namespace {

constexpr std::size_t kMostKeyParts = 16;

/// `text` starts at the opening quote.
void SkipTomlString(std::string_view& text) {
  const char mark = text.front();
  const std::string quote(text.starts_with(std::string(3, mark)) ? 3 : 1, mark);
  text.remove_prefix(quote.size());
  while (!text.empty() && !Consume(text, quote))
    text.remove_prefix(mark == '"' && text.size() > 1 && text.front() == '\\' ? 2 : 1);
  while (quote.size() == 3 && text.starts_with(mark)) text.remove_prefix(1);
}

/// toml++ bounds the nesting of values but not of dotted keys, and recurses over both.
bool HasTooDeepAKey(std::string_view text) {
  for (std::size_t dots = 0; !text.empty();) {
    const char c = text.front();
    if (c == '"' || c == '\'') {
      SkipTomlString(text);
      continue;
    }
    if (c == '\n' || c == '=' || c == ',') dots = 0;
    if (c == '.' && ++dots == kMostKeyParts) return true;
    text.remove_prefix(c == '#' ? std::min(text.find('\n'), text.size()) : 1);
  }
  return false;
}

}  // namespace

Result<JsonDocument> ParseToml(std::string_view text) {
  if (HasTooDeepAKey(text)) {
    return Error(Code::kBadInput, "a key has more than {} dotted parts", kMostKeyParts);
  }
  try {
    std::ostringstream json;
    json << toml::json_formatter(toml::parse(text));
    return JsonDocument::Parse(json.str());
  } catch (const toml::parse_error& error) {
    return Error(Code::kBadInput, "not valid TOML: line {}: {}", error.source().begin.line,
                 error.description());
  }
}

std::string TomlString(std::string_view text) {
  // JSON's escapes are TOML's too, but TOML also forbids a bare DEL.
  return ReplaceAll(Json(text).Compact(), "\x7F", "\\u007F");
}

}  // namespace tidegate
