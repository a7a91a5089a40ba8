#include "core/json_syntax.h"

#include <nlohmann/json.hpp>

#include "core/text.h"

namespace tidegate {

Error ExplainJsonSyntax(std::string_view text, std::string_view complaint) {
  try {
    // Keeping no values bounds the memory that a hostile document can take.
    std::ignore = nlohmann::json::parse(text, [](auto&&...) { return false; });
  } catch (const nlohmann::json::exception& error) {
    std::string_view detail = Cut(error.what(), "] ").second;
    Consume(detail, "parse error at ");
    return {Code::kBadInput, "not valid JSON: {:.300}", detail};
  }
  return {Code::kBadInput, "not valid JSON: {}", complaint};
}

}  // namespace tidegate
