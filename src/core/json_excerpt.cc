#include "core/json_excerpt.h"

#include <simdjson.h>

#include <algorithm>

#include "core/json_syntax.h"
#include "core/text.h"
#include "core/unicode.h"

namespace tidegate {

Result<JsonDocument> ParseJsonExcerpt(std::string text, std::span<const std::string_view> keys) {
  text = WithValidUtf8(std::move(text));
  const simdjson::padded_string padded(WithoutBom(text));
  std::vector<std::string> members;
  try {
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document document = parser.iterate(padded);
    for (simdjson::ondemand::field field : document.get_object()) {
      const std::string_view key = field.unescaped_key();
      if (std::ranges::find(keys, key) == keys.end()) continue;
      members.push_back(
          fmt::format("\"{}\":{}", key, simdjson::to_json_string(field.value()).value()));
    }
  } catch (const simdjson::simdjson_error& error) {
    return ExplainJsonSyntax(text, error.what());
  }
  return JsonDocument::Parse("{" + Join(members, ",") + "}");
}

}  // namespace tidegate
