#include "resolver/pypi/formats/python_source.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "core/json_writer.h"
#include "core/pypi/version.h"
#include "core/text.h"

namespace tidegate::pypi::formats {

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

std::string Unquoted(std::string_view token) {
  if (!IsPythonString(token)) return std::string(token);
  const std::size_t quotes = std::min(token.find_first_not_of(token[0]), token.size() / 2);
  const std::string_view inner = token.substr(quotes, token.size() - (2 * quotes));
  return ReplaceAll(ReplaceAll(inner, "\\n", "\n"), "\\", "");
}

namespace {

class SetupCallReader {
 public:
  explicit SetupCallReader(std::string_view text) {
    for (bool starts_line = true; !text.empty();) {
      const std::string_view token = TakePythonToken(text);
      if (token[0] != '#' && !Trim(token).empty()) tokens_.push_back({token, starts_line});
      starts_line = token == "\n";
    }
  }

  SetupCall Read() {
    std::vector<std::size_t> calls;
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      if (TextAt(at) != "setup" || TextAt(at + 1) != "(") continue;
      // The script of an application, which has nothing to do with packaging.
      if (TextAt(at - 1) == "def") return {};
      calls.push_back(at + 2);
    }
    const bool is_for_packaging =
        !calls.empty() || std::ranges::count(tokens_, "setuptools", &Token::text) > 0;
    if (calls.size() != 1) return {.has_unknown = is_for_packaging};

    SetupCall call;
    for (std::size_t at = calls.front(); at < tokens_.size() && TextAt(at) != ")";) {
      const std::size_t start = at;
      at = EndOfArgument(at);
      if (TextAt(start + 1) != "=") {
        call.has_unknown = true;
      } else {
        std::size_t end = start + 2;
        const std::optional<Json> value = Literal(end, 0);
        call.arguments[std::string(TextAt(start))] = value && end == at ? value->Compact() : "";
      }
      if (TextAt(at) != ",") break;
      ++at;
    }
    return call;
  }

 private:
  struct Token {
    std::string_view text;
    bool starts_line = false;
  };

  std::string_view TextAt(std::size_t at) const {
    return at < tokens_.size() ? tokens_[at].text : "";
  }

  std::size_t EndOfArgument(std::size_t at) const {
    for (int depth = 0; at < tokens_.size(); ++at) {
      const std::string_view token = TextAt(at);
      if (depth == 0 && IsAmong(token, ", )")) break;
      if (IsAmong(token, "( [ {")) ++depth;
      if (IsAmong(token, ") ] }")) --depth;
    }
    return at;
  }

  /// Moves `at` past it.
  std::optional<Json> Literal(std::size_t& at, int depth) {
    constexpr int kDeepest = 8;
    if (depth > kDeepest || at >= tokens_.size()) return std::nullopt;
    if (IsPythonString(TextAt(at))) {
      std::string text;
      while (IsPythonString(TextAt(at))) text += Unquoted(TextAt(at++));
      return Json(text);
    }
    const std::string_view token = TextAt(at++);
    if (token == "[" || token == "(") return List(at, token == "[" ? "]" : ")", depth + 1);
    if (token == "{") return Dictionary(at, depth + 1);
    return Constant(token, depth + 1);
  }

  std::optional<Json> List(std::size_t& at, std::string_view close, int depth) {
    Json list = Json::Array();
    while (TextAt(at) != close) {
      std::optional<Json> item = Literal(at, depth);
      if (!item || (TextAt(at) != "," && TextAt(at) != close)) return std::nullopt;
      list.Push(*std::move(item));
      if (TextAt(at) == ",") ++at;
    }
    ++at;
    return list;
  }

  std::optional<Json> Dictionary(std::size_t& at, int depth) {
    std::map<std::string, Json> entries;
    while (TextAt(at) != "}") {
      if (!IsPythonString(TextAt(at)) || TextAt(at + 1) != ":") return std::nullopt;
      const std::string key = Unquoted(TextAt(at));
      at += 2;
      std::optional<Json> value = Literal(at, depth);
      if (!value || (TextAt(at) != "," && TextAt(at) != "}")) return std::nullopt;
      entries[key] = *std::move(value);
      if (TextAt(at) == ",") ++at;
    }
    ++at;
    Json dictionary = Json::Object();
    for (auto& [key, value] : entries) dictionary.Add(key, std::move(value));
    return dictionary;
  }

  /// A name that is given a literal at the top level. Any mention but that and this one could
  /// change it.
  std::optional<Json> Constant(std::string_view name, int depth) {
    constexpr std::size_t kMostLookUps = 200;
    if (++look_ups_ > kMostLookUps) return std::nullopt;
    std::size_t mentions = 0;
    std::size_t value_at = 0;
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      if (TextAt(at) != name) continue;
      const bool is_assigned = TextAt(at + 1) == "=";
      if (is_assigned && IsAmong(TextAt(at - 1), "( ,")) continue;
      ++mentions;
      if (is_assigned && tokens_[at].starts_line) value_at = at + 2;
    }
    if (mentions != 2 || value_at == 0) return std::nullopt;
    std::optional<Json> value = Literal(value_at, depth);
    return value_at >= tokens_.size() || tokens_[value_at].starts_line ? value : std::nullopt;
  }

  std::vector<Token> tokens_;
  std::size_t look_ups_ = 0;
};

}  // namespace

SetupCall SetupCall::In(std::string_view script) {
  return SetupCallReader(WithoutBom(script)).Read();
}

std::map<std::string, std::string> VersionsAssignedIn(std::string_view module) {
  std::map<std::string, std::string> versions;
  for (const std::string_view line : NonEmptyLines(module)) {
    const auto [target, rest] = Cut(line, "=");
    const std::string_view name = Cut(Cut(target, ":").first, " ").first;
    const std::string_view value = Trim(Cut(rest, "#").first);
    if (!IsAlphanumericOr(name, "_") || !Contains(ToLower(name), "version") ||
        !IsPythonString(value)) {
      continue;
    }
    if (const std::optional<Version> version = Version::Parse(Unquoted(value)))
      versions[std::string(name)] = version->ToString();
  }
  return versions;
}

}  // namespace tidegate::pypi::formats
