#include "core/npm/semver.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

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

bool TakeByte(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

std::optional<std::uint64_t> TakeNumber(std::string_view& text, Syntax syntax) {
  std::uint64_t number = 0;
  std::size_t digits = 0;
  for (; digits < text.size() && IsDigit(text[digits]); ++digits) {
    number = number * 10 + static_cast<std::uint64_t>(text[digits] - '0');
    if (number > Version::kMaxNumber) return std::nullopt;
  }
  if (digits == 0 || (syntax == Syntax::kStrict && digits > 1 && text.front() == '0'))
    return std::nullopt;
  text.remove_prefix(digits);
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

using Alternative = Range::Alternative;
using Comparison = Range::Comparison;
using enum Range::Operator;

/// In the order of Range::Operator.
constexpr std::array<std::string_view, 5> kSigns = {"<", "<=", "", ">=", ">"};

/// Comparisons are checked against each other in pairs. Real alternatives have two.
constexpr std::size_t kMostWordsInAlternative = 100;

/// No version comes before this one.
Comparison Nothing() {
  return {kLess, {.prerelease = "0"}};
}

/// The first version, prereleases counted, that differs within the first `numbers` numbers.
Version After(const Version& version, int numbers) {
  if (numbers == 1) return {version.major + 1, 0, 0, "0"};
  if (numbers == 2) return {version.major, version.minor + 1, 0, "0"};
  return {version.major, version.minor, version.patch + 1, "0"};
}

/// A caret holds every number up to the first that is not zero.
int NumbersHeldByCaret(const PartialVersion& partial) {
  if (partial.version.major != 0) return 1;
  return std::min(partial.given, partial.version.minor != 0 ? 2 : 3);
}

/// Turns the words of one alternative into plain comparisons.
class AlternativeParser {
 public:
  explicit AlternativeParser(RangeOptions options) : options_(options) { comparisons_.reserve(2); }

  std::optional<Alternative> Parse(const std::vector<std::string_view>& words) && {
    if (words.size() == 3 && words[1] == "-" && AddHyphenRange(words[0], words[2])) {
      return std::move(comparisons_);
    }
    bool understood = words.empty();
    std::string term;
    for (const std::string_view word : words) {
      term += word;
      const bool awaits_version = term.find_first_not_of("<>=~^") == std::string::npos;
      if (awaits_version && word.data() != words.back().data()) continue;
      // Loose reading drops the words that it cannot parse.
      if (AddTerm(std::exchange(term, {}))) {
        understood = true;
      } else if (options_.syntax == Syntax::kStrict) {
        return std::nullopt;
      }
    }
    if (!understood) return std::nullopt;
    return std::move(comparisons_);
  }

 private:
  bool AddHyphenRange(std::string_view from, std::string_view to) {
    auto low = PartialVersion::Parse(from, options_.syntax);
    const auto high = PartialVersion::Parse(to, options_.syntax);
    if (!low || !high) return false;
    if (low->version.prerelease.empty()) low->version.prerelease = FloorPrerelease();
    AddAtLeast(*low);
    if (high->given == 3 && high->version.prerelease.empty() && options_.include_prerelease) {
      Add(kLess, After(high->version, 3));
    } else {
      AddOperation("<=", *high);
    }
    return true;
  }

  bool AddTerm(std::string_view term) {
    constexpr std::array<std::string_view, 8> kOperators = {
        "~>", "~", "^", ">=", "<=", ">", "<", ""};
    const std::string_view op =
        *std::ranges::find_if(kOperators, [&](auto prefix) { return term.starts_with(prefix); });
    const auto partial = PartialVersion::Parse(term.substr(op.size()), options_.syntax);
    if (partial) AddOperation(op, *partial);
    return partial.has_value();
  }

  void AddOperation(std::string_view op, const PartialVersion& partial) {
    if (partial.given == 0) {
      if (op == "<" || op == ">") comparisons_.push_back(Nothing());
    } else if (op == ">=") {
      AddAtLeast(partial);
    } else if (op == "^") {
      AddSpan(partial, NumbersHeldByCaret(partial));
    } else if (op.starts_with('~')) {
      AddSpan(partial, std::min(partial.given, 2));
    } else if (partial.given == 3) {
      Add(static_cast<Range::Operator>(std::ranges::find(kSigns, op) - kSigns.begin()),
          partial.version);
    } else {
      AddWildcardOperation(op, partial);
    }
  }

  void AddWildcardOperation(std::string_view op, const PartialVersion& partial) {
    Version bound = After(partial.version, partial.given);
    if (op == "<") {
      Add(kLess, {partial.version.major, partial.version.minor, 0, "0"});
    } else if (op == "<=") {
      Add(kLess, bound);
    } else if (op == ">") {
      bound.prerelease = FloorPrerelease();
      Add(kAtLeast, bound);
    } else {
      AddSpan(partial, partial.given);
    }
  }

  void AddSpan(const PartialVersion& partial, int numbers_held) {
    AddAtLeast(partial);
    Add(kLess, After(partial.version, numbers_held));
  }

  void AddAtLeast(const PartialVersion& partial) {
    Version floor = partial.version;
    if (partial.given < 3) floor.prerelease = FloorPrerelease();
    if (!floor.SameNumbers({}) || floor != Version{.prerelease = FloorPrerelease()})
      Add(kAtLeast, std::move(floor));
  }

  void Add(Range::Operator op, Version version) {
    Comparison comparison{op, std::move(version)};
    if (std::ranges::count(comparisons_, comparison) == 0)
      comparisons_.push_back(std::move(comparison));
  }

  std::string FloorPrerelease() const { return options_.include_prerelease ? "0" : ""; }

  RangeOptions options_;
  Alternative comparisons_;
};

bool Holds(const Comparison& comparison, const Version& version) {
  const auto order = version <=> comparison.version;
  if (order == 0) return comparison.op != kLess && comparison.op != kGreater;
  return order < 0 ? comparison.op < kEqual : comparison.op > kEqual;
}

bool IsOutOfBounds(const Comparison& comparison) {
  const Version& version = comparison.version;
  return std::max({version.major, version.minor, version.patch}) > Version::kMaxNumber;
}

bool Excludes(const Comparison& lower, const Comparison& upper) {
  if (upper == Nothing()) return true;
  if (lower.op < kEqual || upper.op > kEqual) return false;
  if (lower.version != upper.version) return lower.version > upper.version;
  return lower.op == kGreater || upper.op == kLess;
}

bool CanHold(const Alternative& comparisons) {
  return std::ranges::none_of(comparisons, [&](const Comparison& lower) {
    return std::ranges::any_of(comparisons, [&](auto& upper) { return Excludes(lower, upper); });
  });
}

}  // namespace

std::optional<PartialVersion> PartialVersion::Parse(std::string_view text, Syntax syntax) {
  if (const std::size_t plus = text.find('+'); plus != std::string_view::npos) {
    if (!AreIdentifiers(text.substr(plus + 1))) return std::nullopt;
    text = text.substr(0, plus);
  }
  while (TakeByte(text, 'v') || TakeByte(text, '=') || TakeByte(text, ' ') ||
         TakeByte(text, '\t')) {
  }

  PartialVersion partial;
  const std::array numbers = {&partial.version.major, &partial.version.minor,
                              &partial.version.patch};
  for (int position = 0; position < 3; ++position) {
    if (position > 0 && text.empty()) return partial;
    if (position > 0 && !TakeByte(text, '.')) return std::nullopt;
    if (TakeByte(text, 'x') || TakeByte(text, 'X') || TakeByte(text, '*')) continue;
    const auto number = TakeNumber(text, syntax);
    if (!number || partial.given != position) return std::nullopt;
    *numbers[partial.given++] = *number;
  }
  if (text.empty()) return partial;
  if (!TakeByte(text, '-') && syntax == Syntax::kStrict) return std::nullopt;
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

std::optional<Range> Range::Parse(std::string_view text, RangeOptions options) {
  Range range;
  range.include_prerelease_ = options.include_prerelease;
  bool understood = false;
  for (const std::string_view part : Split(text, "||")) {
    const std::vector<std::string_view> words = Words(part);
    if (words.size() > kMostWordsInAlternative) return std::nullopt;
    auto alternative = AlternativeParser(options).Parse(words);
    if (!alternative && options.syntax == Syntax::kStrict) return std::nullopt;
    if (!alternative) continue;
    if (std::ranges::any_of(*alternative, IsOutOfBounds)) return std::nullopt;
    understood = true;
    static const Comparison nothing = Nothing();
    if (std::ranges::count(*alternative, nothing) == 0) {
      range.alternatives_.push_back(std::move(*alternative));
    }
  }
  if (!understood) return std::nullopt;
  if (std::ranges::any_of(range.alternatives_, &Alternative::empty)) {
    range.alternatives_.assign(1, {});
  }
  if (range.alternatives_.empty()) range.alternatives_.push_back({Nothing()});
  return range;
}

bool Range::Includes(const Version& version) const {
  const auto invites_prerelease = [&](const Comparison& comparison) {
    return !comparison.version.prerelease.empty() && comparison.version.SameNumbers(version);
  };
  return std::ranges::any_of(alternatives_, [&](const Alternative& comparisons) {
    return std::ranges::all_of(comparisons, [&](auto& each) { return Holds(each, version); }) &&
           (version.prerelease.empty() || include_prerelease_ ||
            std::ranges::any_of(comparisons, invites_prerelease));
  });
}

bool Range::Intersects(const Range& other) const {
  for (const Alternative& ours : alternatives_) {
    for (Alternative both : other.alternatives_) {
      both.insert(both.end(), ours.begin(), ours.end());
      if (CanHold(both)) return true;
    }
  }
  return false;
}

std::string Range::ToString() const {
  std::vector<std::string> parts;
  for (const Alternative& comparisons : alternatives_) {
    std::vector<std::string> words;
    for (const auto& [op, version] : comparisons) {
      words.push_back(std::string(kSigns[static_cast<std::size_t>(op)]) + version.ToString());
    }
    parts.push_back(words.empty() ? "*" : Join(words, " "));
  }
  return Join(parts, "||");
}

bool Satisfies(std::string_view version, std::string_view range, RangeOptions options) {
  const auto parsed_version = Version::Parse(version, options.syntax);
  const auto parsed_range = Range::Parse(range, options);
  return parsed_version && parsed_range && parsed_range->Includes(*parsed_version);
}

}  // namespace tidegate::npm
