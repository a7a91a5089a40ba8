#include "core/npm/semver.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "core/text.h"

namespace tidegate::npm {
namespace {

constexpr std::size_t kMaxVersionBytes = 256;

bool IsNumber(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, IsDigit);
}

bool HasLeadingZero(std::string_view text) {
  return text.size() > 1 && text.front() == '0' && IsNumber(text);
}

bool AreIdentifiers(std::string_view text) {
  return !text.empty() && IsAlphanumericOr(text, "-.") && !text.starts_with('.') &&
         !text.ends_with('.') && !Contains(text, "..");
}

std::optional<std::uint64_t> TakeNumber(std::string_view& text, Syntax syntax) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, IsDigit));
  text.remove_prefix(digits.size());
  const auto number = ParseUnsigned(digits);
  if (number > Version::kMaxNumber) return std::nullopt;
  if (syntax == Syntax::kStrict && HasLeadingZero(digits)) return std::nullopt;
  return number;
}

bool IsPrerelease(std::string_view text, Syntax syntax) {
  return AreIdentifiers(text) &&
         (syntax == Syntax::kLoose || std::ranges::none_of(Split(text, "."), HasLeadingZero));
}

std::strong_ordering CompareIdentifiers(std::string_view a, std::string_view b) {
  if (IsNumber(a) != IsNumber(b)) {
    return IsNumber(a) ? std::strong_ordering::less : std::strong_ordering::greater;
  }
  if (!IsNumber(a)) return a <=> b;
  while (a.size() > 1 && Consume(a, "0")) {
  }
  while (b.size() > 1 && Consume(b, "0")) {
  }
  return std::pair(a.size(), a) <=> std::pair(b.size(), b);
}

std::strong_ordering ComparePrereleases(std::string_view a, std::string_view b) {
  // A release comes after all of its prereleases.
  if (a.empty() || b.empty()) return b.size() <=> a.size();
  while (!a.empty() && !b.empty()) {
    const auto [a_first, a_rest] = Cut(a, ".");
    const auto [b_first, b_rest] = Cut(b, ".");
    if (const auto order = CompareIdentifiers(a_first, b_first); order != 0) return order;
    a = a_rest;
    b = b_rest;
  }
  return a.size() <=> b.size();
}

}  // namespace

std::optional<PartialVersion> PartialVersion::Parse(std::string_view text, Syntax syntax) {
  if (const std::size_t plus = text.find('+'); plus != std::string_view::npos) {
    if (!AreIdentifiers(text.substr(plus + 1))) return std::nullopt;
    text = text.substr(0, plus);
  }
  text.remove_prefix(std::min(text.find_first_not_of("v= \t"), text.size()));

  PartialVersion partial;
  const std::array numbers = {&partial.version.major, &partial.version.minor,
                              &partial.version.patch};
  for (int position = 0; position < 3; ++position) {
    if (position > 0 && text.empty()) return partial;
    if (position > 0 && !Consume(text, ".")) return std::nullopt;
    if (Consume(text, "x") || Consume(text, "X") || Consume(text, "*")) continue;
    const auto number = TakeNumber(text, syntax);
    if (!number || partial.given != position) return std::nullopt;
    *numbers[partial.given++] = *number;
  }
  if (text.empty()) return partial;
  if (!Consume(text, "-") && syntax == Syntax::kStrict) return std::nullopt;
  if (!IsPrerelease(text, syntax)) return std::nullopt;
  if (partial.given == 3) partial.version.prerelease = text;
  return partial;
}

std::optional<Version> Version::Parse(std::string_view text, Syntax syntax) {
  if (text.size() > kMaxVersionBytes) return std::nullopt;
  auto partial = PartialVersion::Parse(Trim(text), syntax);
  if (!partial || partial->given != 3) return std::nullopt;
  return std::move(partial->version);
}

std::string Version::ToString() const {
  return fmt::format("{}.{}.{}{}{}", major, minor, patch, prerelease.empty() ? "" : "-",
                     prerelease);
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  const auto order =
      std::tie(major, minor, patch) <=> std::tie(other.major, other.minor, other.patch);
  return order != 0 ? order : ComparePrereleases(prerelease, other.prerelease);
}

}  // namespace tidegate::npm
