#include "core/json_reader.h"

#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/text.h"
#include "core/unicode.h"

namespace tidegate {
namespace {

/// Says on which line `text` stops being JSON, which the fast parser does not track.
/// `complaint` is that parser's own word, for text that is only past its limits.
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

}  // namespace

struct JsonViewAccess {
  using Element = simdjson::dom::element;

  static JsonView Wrap(Element element) {
    JsonView view;
    view.element_ = std::bit_cast<std::array<std::uint64_t, 2>>(element);
    return view;
  }

  template <typename T>
  static std::optional<T> Get(const JsonView& view) {
    T value{};
    if (!view.element_ || std::bit_cast<Element>(*view.element_).get(value) != simdjson::SUCCESS) {
      return std::nullopt;
    }
    return value;
  }

  static std::optional<Element> Unwrap(const JsonView& view) {
    if (!view.element_) return std::nullopt;
    return std::bit_cast<Element>(*view.element_);
  }
};

JsonView::operator bool() const {
  const auto element = JsonViewAccess::Unwrap(*this);
  return element && !element->is_null();
}

bool JsonView::IsObject() const {
  return JsonViewAccess::Get<simdjson::dom::object>(*this).has_value();
}

bool JsonView::IsArray() const {
  return JsonViewAccess::Get<simdjson::dom::array>(*this).has_value();
}

std::optional<std::string_view> JsonView::String() const {
  return JsonViewAccess::Get<std::string_view>(*this);
}

std::optional<std::int64_t> JsonView::Integer() const {
  return JsonViewAccess::Get<std::int64_t>(*this);
}

std::optional<bool> JsonView::Bool() const {
  return JsonViewAccess::Get<bool>(*this);
}

std::vector<std::string> JsonView::Strings() const {
  if (String()) return {Text()};
  std::vector<std::string> strings;
  for (const JsonView item : Items()) {
    if (item.String()) strings.push_back(item.Text());
  }
  return strings;
}

JsonView JsonView::operator[](std::string_view key) const {
  JsonView found;
  if (const auto object = JsonViewAccess::Get<simdjson::dom::object>(*this)) {
    for (const auto member : *object) {
      if (member.key == key) found = JsonViewAccess::Wrap(member.value);
    }
  }
  return found;
}

std::vector<std::pair<std::string_view, JsonView>> JsonView::Members() const {
  std::vector<std::pair<std::string_view, JsonView>> members;
  if (const auto object = JsonViewAccess::Get<simdjson::dom::object>(*this)) {
    members.reserve(object->size());
    for (const auto member : *object) {
      members.emplace_back(member.key, JsonViewAccess::Wrap(member.value));
    }
  }
  return members;
}

std::vector<JsonView> JsonView::Items() const {
  std::vector<JsonView> items;
  if (const auto array = JsonViewAccess::Get<simdjson::dom::array>(*this)) {
    items.reserve(array->size());
    for (const auto item : *array) items.push_back(JsonViewAccess::Wrap(item));
  }
  return items;
}

std::string JsonView::Dump() const {
  const auto element = JsonViewAccess::Unwrap(*this);
  return element ? simdjson::minify(*element) : "null";
}

Result<JsonDocument> JsonDocument::Parse(std::string_view text) {
  // simdjson copies from the pointer even if there is nothing to copy.
  text = text.empty() ? "" : WithoutBom(text);
  JsonDocument parsed;
  parsed.document_ = std::make_shared<simdjson::dom::document>();
  // Setting a parser up costs more than parsing a short text. A long one's buffers are not kept.
  constexpr std::size_t kShortTextBytes = 16 * 1024UL;
  thread_local simdjson::dom::parser kept;
  simdjson::dom::parser fresh;
  simdjson::dom::parser& parser = text.size() <= kShortTextBytes ? kept : fresh;
  const auto error =
      parser.parse_into_document(*parsed.document_, text.data(), text.size()).error();
  if (error == simdjson::SUCCESS) return parsed;
  return ExplainJsonSyntax(text, simdjson::error_message(error));
}

JsonView JsonDocument::root() const {
  return JsonViewAccess::Wrap(document_->root());
}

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
