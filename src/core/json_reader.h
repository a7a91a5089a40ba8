#pragma once

// A small face over simdjson, which keeps its heavy header out of every other file.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/result.h"

namespace simdjson::dom {
class document;
}

namespace tidegate {

/// A value in a JsonDocument, which must outlive it, or a missing value. Asking for the wrong type
/// gives nothing rather than an error, because published metadata is full of wrong types.
class JsonView {
 public:
  JsonView() = default;

  /// False if missing or null.
  explicit operator bool() const;
  bool IsObject() const;
  bool IsArray() const;

  std::optional<std::string_view> String() const;
  std::optional<std::int64_t> Integer() const;
  std::optional<bool> Bool() const;
  /// The string, or an empty one.
  std::string Text() const { return std::string(String().value_or("")); }
  bool IsTrue() const { return Bool().value_or(false); }
  /// The strings of an array, or a lone string as a list of one.
  std::vector<std::string> Strings() const;

  /// The last member of that name, which is the one that JavaScript sees.
  JsonView operator[](std::string_view key) const;
  std::vector<std::pair<std::string_view, JsonView>> Members() const;
  std::vector<JsonView> Items() const;
  /// The value as JSON text with no spaces.
  std::string Dump() const;

 private:
  friend struct JsonViewAccess;
  std::optional<std::array<std::uint64_t, 2>> element_;
};

class JsonDocument {
 public:
  /// Skips a byte-order mark. A syntax error names its line.
  static Result<JsonDocument> Parse(std::string_view text);
  JsonView root() const;
  JsonView operator[](std::string_view key) const { return root()[key]; }

 private:
  JsonDocument() = default;
  std::shared_ptr<simdjson::dom::document> document_;
};

/// Reads only the named members of a published JSON object. JavaScript accepts what a strict parser
/// does not (a stray Latin-1 byte, half of a surrogate pair, a huge number), and real packages have
/// such things in fields that do not concern us.
Result<JsonDocument> ParseJsonExcerpt(std::string text, std::span<const std::string_view> keys);

}  // namespace tidegate
