#include "core/text.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

namespace tidegate {
namespace {

/// For scans that std::string_view would make with a call to memchr for each byte.
class ByteSet {
 public:
  constexpr explicit ByteSet(std::string_view bytes) { Add(bytes); }

  constexpr void Add(std::string_view bytes) {
    for (const unsigned char byte : bytes) bits_[byte / 64] |= std::uint64_t{1} << byte % 64;
  }
  constexpr bool Has(unsigned char byte) const { return (bits_[byte / 64] >> byte % 64 & 1) != 0; }

 private:
  std::array<std::uint64_t, 4> bits_ = {};
};

constexpr ByteSet kAlphanumericBytes(
    "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
constexpr ByteSet kSpaceBytes(" \t\r\n");

/// Most separators are one byte, which is found without comparing strings.
std::size_t FindSeparator(std::string_view text, std::string_view separator) {
  return separator.size() == 1 ? text.find(separator.front()) : text.find(separator);
}

}  // namespace

bool IsAlphanumericOr(std::string_view text, std::string_view punctuation) {
  ByteSet allowed = kAlphanumericBytes;
  allowed.Add(punctuation);
  return std::ranges::all_of(text, [&](char c) { return allowed.Has(c); });
}

std::vector<std::string_view> Split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> Words(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  const ByteSet set(separators);
  const auto separates = [&](char c) { return set.Has(c); };
  for (const char* end = text.begin(); end != text.end();) {
    const char* const start = std::find_if_not(end, text.end(), separates);
    end = std::find_if(start, text.end(), separates);
    if (start != end) words.emplace_back(start, end);
  }
  return words;
}

std::pair<std::string_view, std::string_view> Cut(std::string_view text,
                                                  std::string_view separator) {
  const std::size_t at = FindSeparator(text, separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + separator.size())};
}

bool Consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view TakeUntil(std::string_view& text, std::string_view delimiters) {
  const std::string_view taken = text.substr(0, text.find_first_of(delimiters));
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view Trim(std::string_view text) {
  while (!text.empty() && kSpaceBytes.Has(text.front())) text.remove_prefix(1);
  while (!text.empty() && kSpaceBytes.Has(text.back())) text.remove_suffix(1);
  return text.empty() ? std::string_view() : text;
}

std::string_view WithoutBom(std::string_view text) {
  Consume(text, "\xEF\xBB\xBF");
  return text;
}

std::vector<std::string_view> NonEmptyLines(std::string_view text) {
  return Words(WithoutBom(text), "\r\n");
}

std::string ToLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to) {
  return Join(Split(text, from), to);
}

std::string PercentEncoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    encoded += IsAlphanumericOr({&c, 1}, kept)
                   ? std::string(1, c)
                   : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const auto byte =
        text.size() >= 3 && text[0] == '%' ? ParseUnsigned(text.substr(1, 2), 16) : std::nullopt;
    decoded += byte ? static_cast<char>(*byte) : text.front();
    text.remove_prefix(byte ? 3 : 1);
  }
  return decoded;
}

std::optional<std::uint64_t> ParseUnsigned(std::string_view text, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

std::string Abridged(std::string_view text, std::size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  std::size_t end = most_bytes - 3;
  // Not in the middle of a character.
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return fmt::format("{}...", text.substr(0, end));
}

std::string Count(std::size_t number, std::string_view noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

std::string HumanSize(std::uint64_t size_bytes) {
  const auto size = static_cast<double>(size_bytes);
  if (size >= 1e9) return fmt::format("{:.1f} GB", size / 1e9);
  if (size >= 1e6) return fmt::format("{:.1f} MB", size / 1e6);
  if (size >= 1e3) return fmt::format("{:.1f} kB", size / 1e3);
  return Count(size_bytes, "byte");
}

bool IsAmong(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    const auto [item, rest] = Cut(list, " ");
    if (item == word) return true;
    list = rest;
  }
  return false;
}

std::string ToBase64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> FromBase64(std::string_view text) {
  for (int i = 0; i < 2 && text.ends_with('='); ++i) text.remove_suffix(1);
  if (text.size() % 4 == 1 || text.size() > std::numeric_limits<int>::max() / 2 ||
      !IsAlphanumericOr(text, "+/-_")) {
    return std::nullopt;
  }
  std::string padded(text);
  if (Contains(text, "-")) std::ranges::replace(padded, '-', '+');
  if (Contains(text, "_")) std::ranges::replace(padded, '_', '/');
  padded.resize((text.size() + 3) / 4 * 4, '=');
  std::string bytes(padded.size(), '\0');
  EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                  reinterpret_cast<const unsigned char*>(padded.data()),
                  static_cast<int>(padded.size()));
  bytes.resize(text.size() * 3 / 4);
  return bytes;
}

}  // namespace tidegate
