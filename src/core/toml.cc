#include "core/toml.h"

#include <toml++/toml.h>

#include <sstream>

#include "core/json_writer.h"
#include "core/text.h"

namespace tidegate {

Result<JsonDocument> ParseToml(std::string_view text) {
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
