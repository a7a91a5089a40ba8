#pragma once

// A small face over nlohmann::json, which keeps its heavy header out of every other file.

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tidegate {

class JsonView;

/// A JSON value under construction. Members keep the order in which they were added.
class Json {
 public:
  /// null.
  Json();
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(bool flag);
  Json(std::int64_t number);
  template <std::integral T>
  Json(T number) : Json(static_cast<std::int64_t>(number)) {}
  template <typename T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  template <typename T>
  Json(const std::vector<T>& items) : Json(Array()) {
    for (const T& item : items) Push(item);
  }
  /// Copies a value that was read.
  explicit Json(const JsonView& view);

  static Json Object(std::initializer_list<std::pair<std::string_view, Json>> members = {});
  static Json Array(std::initializer_list<Json> items = {});

  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  /// Appends a member to an object, which must not have that key yet.
  Json& Add(std::string_view key, Json value);
  Json& Push(Json item);

  /// Malformed UTF-8 in strings becomes U+FFFD.
  std::string Compact() const;
  /// Indented by two spaces, with a final newline, as package managers write JSON.
  std::string Pretty() const;

 private:
  struct Value;
  std::unique_ptr<Value> value_;
};

template <typename Value>
Json NullIfEmpty(const Value& value) {
  return value.empty() ? Json() : Json(value);
}

}  // namespace tidegate
