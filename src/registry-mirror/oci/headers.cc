#include "registry-mirror/oci/headers.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate::oci {
namespace {

std::string TakeValue(std::string_view& text, std::string_view ends_if_unquoted) {
  if (!Consume(text, "\"")) return std::string(TakeUntil(text, ends_if_unquoted));
  std::string value;
  while (!text.empty() && !Consume(text, "\"")) {
    if (text.size() > 1) Consume(text, "\\");
    value += text.front();
    text.remove_prefix(1);
  }
  return value;
}

}  // namespace

Challenges ParseChallenges(std::string_view header) {
  Challenges challenges;
  std::string scheme;
  while (!header.empty()) {
    if (Consume(header, ",")) continue;
    header = Trim(header);
    const std::string word = ToLower(TakeUntil(header, "=, \t"));
    header = Trim(header);
    if (Consume(header, "=")) {
      header = Trim(header);
      challenges[scheme].emplace(word, TakeValue(header, ", \t"));
    } else if (!word.empty()) {
      scheme = word;
      challenges.try_emplace(scheme);
    }
  }
  return challenges;
}

std::optional<std::string> NextPageIn(std::string_view header) {
  std::string_view address;
  for (header = Trim(header); !header.empty(); header = Trim(header)) {
    if (Consume(header, ",") || Consume(header, ";")) continue;
    if (Consume(header, "<")) {
      address = TakeUntil(header, ">");
      Consume(header, ">");
      continue;
    }
    const std::string name = ToLower(Trim(TakeUntil(header, "=,;")));
    if (!Consume(header, "=")) continue;
    header = Trim(header);
    const std::string value = ToLower(TakeValue(header, ",; \t"));
    if (name == "rel" && std::ranges::count(Words(value, " "), "next") > 0) {
      return std::string(address);
    }
  }
  return std::nullopt;
}

}  // namespace tidegate::oci
