#include "registry-mirror/pypi/html_tags.h"

#include <algorithm>

#include "core/text.h"
#include "core/unicode.h"

namespace tidegate::pypi {
namespace {

constexpr std::size_t kLongestEntityBytes = 10;
constexpr std::uint64_t kLastCodePoint = 0x10FFFF;

/// What "&name;" stands for.
std::optional<char32_t> CharacterOf(std::string_view name) {
  if (name == "amp") return U'&';
  if (name == "lt") return U'<';
  if (name == "gt") return U'>';
  if (name == "quot") return U'"';
  if (name == "apos") return U'\'';
  if (!Consume(name, "#")) return std::nullopt;
  const int base = Consume(name, "x") || Consume(name, "X") ? 16 : 10;
  const std::uint64_t code = ParseUnsigned(name, base).value_or(0);
  if (code == 0 || code > kLastCodePoint) return std::nullopt;
  return static_cast<char32_t>(code);
}

void Skip(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

std::string Unescape(std::string_view text) {
  std::string plain(TakeUntil(text, "&"));
  while (Consume(text, "&")) {
    const std::size_t end = text.substr(0, kLongestEntityBytes).find(';');
    const auto character =
        end == std::string_view::npos ? std::nullopt : CharacterOf(text.substr(0, end));
    if (character) text.remove_prefix(end + 1);
    plain += EncodeUtf8(std::u32string(1, character.value_or(U'&')));
    plain += TakeUntil(text, "&");
  }
  return plain;
}

std::string_view TakeValue(std::string_view& html) {
  Skip(html, " \t\r\n");
  if (!Consume(html, "=")) return {};
  Skip(html, " \t\r\n");
  for (const std::string_view quote : {"\"", "'"}) {
    if (!Consume(html, quote)) continue;
    const auto [value, rest] = Cut(html, quote);
    html = rest;
    return value;
  }
  return TakeUntil(html, " \t\r\n>");
}

/// Takes from after "<" to after ">".
std::optional<HtmlTag> TakeTag(std::string_view& html) {
  HtmlTag tag{.name = ToLower(TakeUntil(html, " \t\r\n/>"))};
  while (!html.empty()) {
    Skip(html, " \t\r\n/");
    if (Consume(html, ">")) return tag;
    std::string name = ToLower(TakeUntil(html, " \t\r\n/>="));
    tag.attributes.emplace(std::move(name), Unescape(TakeValue(html)));
  }
  return std::nullopt;
}

/// Skips to after `end`, which is in lower case, however the page spells it.
bool SkipPast(std::string_view& html, std::string_view end) {
  for (; !html.empty(); html.remove_prefix(1)) {
    if (html.front() != end.front() || ToLower(html.substr(0, end.size())) != end) continue;
    html.remove_prefix(end.size());
    return true;
  }
  return false;
}

}  // namespace

std::optional<std::string> HtmlTag::Attribute(const std::string& attribute) const {
  const auto found = attributes.find(attribute);
  return found == attributes.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::vector<HtmlTag>> FindHtmlTags(std::string_view html,
                                                 const std::vector<std::string_view>& names) {
  std::vector<HtmlTag> tags;
  while (SkipPast(html, "<")) {
    if (html.starts_with("!--")) {
      if (!SkipPast(html, "-->")) return std::nullopt;
    } else if (!html.empty() && IsLetter(html.front())) {
      std::optional<HtmlTag> tag = TakeTag(html);
      if (!tag || (tag->name == "script" && !SkipPast(html, "</script"))) return std::nullopt;
      if (std::ranges::count(names, tag->name) > 0) tags.push_back(*std::move(tag));
    }
  }
  return tags;
}

}  // namespace tidegate::pypi
