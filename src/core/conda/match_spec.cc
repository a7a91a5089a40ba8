#include "core/conda/match_spec.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "core/text.h"

namespace tidegate::conda {
namespace {

/// A run of digits or of letters.
struct Run {
  enum class Kind : std::uint8_t { kDev, kWord, kNumber, kPost };
  auto operator<=>(const Run&) const = default;

  Kind kind = Kind::kNumber;
  std::uint64_t number = 0;
  std::string_view word;
};

/// Gives a zero once `part` is used up.
Run TakeRun(std::string_view& part) {
  if (part.empty()) return {};
  const bool is_number = IsDigit(part.front());
  const std::size_t end =
      is_number ? part.find_first_not_of("0123456789") : part.find_first_of("0123456789");
  const std::string_view text = part.substr(0, end);
  part.remove_prefix(text.size());
  if (is_number) return {.number = ParseUnsigned(text).value_or(UINT64_MAX)};
  if (text == "dev") return {.kind = Run::Kind::kDev};
  if (text == "post") return {.kind = Run::Kind::kPost};
  return {.kind = Run::Kind::kWord, .word = text};
}

std::strong_ordering CompareParts(std::string_view a, std::string_view b) {
  // A part that starts with a letter has a zero before it.
  const auto first = [](std::string_view& part) {
    return part.empty() || IsDigit(part.front()) ? TakeRun(part) : Run();
  };
  std::strong_ordering order = first(a) <=> first(b);
  while (std::is_eq(order) && !(a.empty() && b.empty())) order = TakeRun(a) <=> TakeRun(b);
  return order;
}

std::string_view TakePart(std::string_view& text) {
  const std::string_view part = TakeUntil(text, "._");
  text.remove_prefix(text.empty() ? 0 : 1);
  return part;
}

std::strong_ordering CompareDotted(std::string_view a, std::string_view b) {
  std::strong_ordering order = std::strong_ordering::equal;
  while (std::is_eq(order) && !(a.empty() && b.empty()))
    order = CompareParts(TakePart(a), TakePart(b));
  return order;
}

/// The epoch, the version proper and the local version.
std::tuple<std::string_view, std::string_view, std::string_view> SectionsOf(std::string_view text) {
  const auto [epoch, rest] =
      Contains(text, "!") ? Cut(text, "!") : std::pair(std::string_view(), text);
  const auto [main, local] = Cut(rest, "+");
  return {epoch, main, local};
}

/// 1.1.1w starts with 1.1.1, but 1.10 does not start with 1.1.
bool StartsWithVersion(std::string_view version, std::string_view prefix) {
  while (!prefix.empty()) {
    const std::string_view wanted = TakePart(prefix);
    std::string_view part = TakePart(version);
    if (prefix.empty() && ParseUnsigned(wanted))
      part = part.substr(0, part.find_first_not_of("0123456789"));
    if (std::is_neq(CompareParts(part, wanted))) return false;
  }
  return true;
}

}  // namespace

bool IsVersion(std::string_view text) {
  constexpr std::size_t kMostBytes = 64;
  return !text.empty() && text.size() <= kMostBytes && IsAlphanumericOr(text, "._+!") &&
         IsAlphanumeric(text.front());
}

std::strong_ordering CompareVersions(std::string_view a, std::string_view b) {
  const auto [a_epoch, a_main, a_local] = SectionsOf(a);
  const auto [b_epoch, b_main, b_local] = SectionsOf(b);
  std::strong_ordering order = CompareDotted(a_epoch, b_epoch);
  if (std::is_eq(order)) order = CompareDotted(a_main, b_main);
  return std::is_eq(order) ? CompareDotted(a_local, b_local) : order;
}

bool VersionSpec::Clause::Includes(std::string_view version) const {
  if (sign == "=" || sign == "!") return StartsWithVersion(version, bound) == (sign == "=");
  const std::strong_ordering order = CompareVersions(version, bound);
  if (sign == "!=") return std::is_neq(order);
  if (std::is_eq(order)) return Contains(sign, "=");
  return Contains(sign, std::is_lt(order) ? "<" : ">");
}

std::optional<VersionSpec> VersionSpec::Parse(std::string_view text) {
  VersionSpec spec;
  for (const std::string_view alternative : Split(text, "|")) {
    std::vector<Clause>& clauses = spec.alternatives_.emplace_back();
    for (std::string_view clause : Split(alternative, ",")) {
      clause = Trim(clause);
      if (clause == "*") continue;
      std::string sign(clause.substr(0, clause.find_first_not_of("<>=!")));
      std::string_view bound = Trim(clause.substr(sign.size()));
      const bool is_prefix = bound.ends_with('*');
      bound = bound.substr(0, bound.find_last_not_of(".*") + 1);
      if (sign.empty()) sign = "==";
      if (!IsAmong(sign, "= == != < <= > >=") || !IsVersion(bound)) return std::nullopt;
      if (is_prefix && IsAmong(sign, "== !=")) sign.pop_back();
      clauses.push_back({std::move(sign), std::string(bound)});
    }
  }
  return spec;
}

bool VersionSpec::Includes(std::string_view version) const {
  return std::ranges::any_of(alternatives_, [&](const std::vector<Clause>& clauses) {
    return std::ranges::all_of(clauses, [&](const Clause& each) { return each.Includes(version); });
  });
}

std::optional<MatchSpec> MatchSpec::Parse(std::string_view text) {
  const std::string_view name = TakeUntil(text, " <>=!");
  auto [range, build] = Cut(Trim(text), " ");
  // An "=" that follows a version, and no sign, starts the build.
  const std::size_t last = range.rfind('=');
  if (last != std::string_view::npos && last > 0 &&
      !Contains("<>=!,|", range.substr(last - 1, 1))) {
    build = range.substr(last + 1);
    range = range.substr(0, last);
    // Before a build, "=1.2" is no prefix.
    if (!range.starts_with("==")) Consume(range, "=");
  }
  std::optional<VersionSpec> versions = VersionSpec::Parse(range.empty() ? "*" : range);
  if (name.empty() || !versions) return std::nullopt;
  return MatchSpec{std::string(name), *std::move(versions),
                   std::string(build.empty() ? "*" : Trim(build))};
}

bool MatchSpec::Includes(std::string_view version, std::string_view its_build) const {
  return versions.Includes(version) &&
         (build == "*" || fnmatch(build.c_str(), std::string(its_build).c_str(), 0) == 0);
}

}  // namespace tidegate::conda
