#include "core/pypi/version.h"

#include <algorithm>
#include <initializer_list>
#include <tuple>

#include "core/text.h"
#include "core/unicode.h"

namespace tidegate::pypi {
namespace {

/// Python's idea of white space takes in Unicode's.
std::string WithoutSpaceAround(std::string_view text) {
  constexpr std::u32string_view kSpace =
      U" \t\n\v\f\r\x1c\x1d\x1e\x1f\x85\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006"
      U"\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000";
  std::u32string characters = DecodeUtf8(text);
  characters.erase(characters.find_last_not_of(kSpace) + 1);
  return EncodeUtf8(characters.erase(0, characters.find_first_not_of(kSpace)));
}

// Each Take function removes what it recognises from the start of `text`, and else leaves it as it
// was. Text that is left at the end makes the version invalid.

std::optional<std::uint64_t> TakeNumber(std::string_view& text, std::string_view prefix = "") {
  std::string_view rest = text;
  if (!Consume(rest, prefix)) return std::nullopt;
  const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
  const std::optional<std::uint64_t> number = ParseUnsigned(digits);
  if (number) text = rest.substr(digits.size());
  return number;
}

void TakeSeparator(std::string_view& text) {
  if (text.find_first_of("-_.") == 0) text.remove_prefix(1);
}

/// The number of a part such as ".post1", which is zero if it is left out.
std::optional<std::uint64_t> TakeLabelled(std::string_view& text,
                                          std::initializer_list<std::string_view> labels) {
  std::string_view rest = text;
  TakeSeparator(rest);
  if (std::ranges::none_of(labels, [&](auto label) { return Consume(rest, label); })) {
    return std::nullopt;
  }
  TakeSeparator(rest);
  text = rest;
  return TakeNumber(text).value_or(0);
}

bool IsNumber(std::string_view part) {
  return std::ranges::all_of(part, IsDigit);
}

std::optional<std::vector<std::string>> ParseLocalParts(std::string_view text) {
  const std::string dotted = ReplaceAll(ReplaceAll(text, "-", "."), "_", ".");
  std::vector<std::string> parts;
  for (std::string_view part : Split(dotted, ".")) {
    if (part.empty() || !IsAlphanumericOr(part, "")) return std::nullopt;
    if (IsNumber(part)) part.remove_prefix(std::min(part.find_first_not_of('0'), part.size() - 1));
    parts.emplace_back(part);
  }
  return parts;
}

/// Words come before numbers, which may be of any length.
std::strong_ordering CompareLocalParts(const std::string& left, const std::string& right) {
  const auto key = [](std::string_view part) {
    return std::pair(IsNumber(part) ? part.size() : 0, part);
  };
  return key(left) <=> key(right);
}

}  // namespace

std::optional<Version> Version::Parse(std::string_view text) {
  const std::string lower = ToLower(WithoutSpaceAround(text));
  std::string_view rest = lower;
  Consume(rest, "v");

  Version version;
  std::optional<std::uint64_t> number = TakeNumber(rest);
  if (number && Consume(rest, "!")) version.epoch_ = *std::exchange(number, TakeNumber(rest));
  for (; number; number = TakeNumber(rest, ".")) version.release_.push_back(*number);
  if (version.release_.empty()) return std::nullopt;

  if (const auto alpha = TakeLabelled(rest, {"alpha", "a"})) {
    version.pre_ = {"a", *alpha};
  } else if (const auto beta = TakeLabelled(rest, {"beta", "b"})) {
    version.pre_ = {"b", *beta};
  } else if (const auto candidate = TakeLabelled(rest, {"rc", "c", "preview", "pre"})) {
    version.pre_ = {"rc", *candidate};
  }
  version.post_ = TakeNumber(rest, "-");
  if (!version.post_) version.post_ = TakeLabelled(rest, {"post", "rev", "r"});
  version.dev_ = TakeLabelled(rest, {"dev"});
  if (rest.empty()) return version;

  auto local = Consume(rest, "+") ? ParseLocalParts(rest) : std::nullopt;
  if (!local) return std::nullopt;
  version.local_ = *std::move(local);
  return version;
}

std::string Version::ToString() const {
  std::string text = epoch_ == 0 ? "" : std::to_string(epoch_) + "!";
  for (const std::uint64_t number : release_) text += std::to_string(number) + ".";
  text.pop_back();
  if (pre_) text += std::string(pre_->phase) + std::to_string(pre_->number);
  if (post_) text += ".post" + std::to_string(*post_);
  if (dev_) text += ".dev" + std::to_string(*dev_);
  if (HasLocalPart()) text += "+" + Join(local_, ".");
  return text;
}

std::uint64_t Version::NumberAt(std::size_t position) const {
  return position < release_.size() ? release_[position] : 0;
}

bool Version::SharesPrefix(const Version& other, std::size_t count) const {
  for (std::size_t i = 0; i < count; ++i) {
    if (NumberAt(i) != other.NumberAt(i)) return false;
  }
  return epoch_ == other.epoch_;
}

bool Version::IsPostReleaseOf(const Version& other) const {
  return post_ && !other.post_ && !other.dev_ && pre_ == other.pre_ &&
         SharesPrefix(other, std::max(precision(), other.precision()));
}

Version Version::Public() const {
  Version version = *this;
  version.local_.clear();
  return version;
}

Version Version::EarliestPrerelease() const {
  Version version = Public();
  version.dev_ = 0;
  return version;
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  if (epoch_ != other.epoch_) return epoch_ <=> other.epoch_;
  for (std::size_t i = 0; i < std::max(precision(), other.precision()); ++i) {
    if (NumberAt(i) != other.NumberAt(i)) return NumberAt(i) <=> other.NumberAt(i);
  }
  // 1.0.dev1 < 1.0a1.dev1 < 1.0a1 < 1.0 < 1.0.post1.dev1 < 1.0.post1
  const auto suffixes = [](const Version& version) {
    const bool is_final_or_later = !version.pre_ && (version.post_ || !version.dev_);
    return std::tuple(is_final_or_later, version.pre_, version.post_, !version.dev_, version.dev_);
  };
  if (const auto order = suffixes(*this) <=> suffixes(other); order != 0) return order;
  return std::lexicographical_compare_three_way(local_.begin(), local_.end(), other.local_.begin(),
                                                other.local_.end(), CompareLocalParts);
}

}  // namespace tidegate::pypi
