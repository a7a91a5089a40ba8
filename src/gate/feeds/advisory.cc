#include "gate/feeds/advisory.h"

#include <algorithm>
#include <array>
#include <compare>

namespace tidegate {
namespace {

using Kind = RangeEvent::Kind;
constexpr std::partial_ordering kUnordered = std::partial_ordering::unordered;

/// Unordered if either cannot be parsed, so that every comparison with zero is false.
std::partial_ordering Compare(Ecosystem ecosystem, std::string_view version,
                              std::string_view bound) {
  if (version == bound) return std::partial_ordering::equivalent;
  return ecosystem.traits().compare_versions(version, bound);
}

bool IsReadable(Ecosystem ecosystem, std::string_view version) {
  return Compare(ecosystem, version, "0.0.0") != kUnordered;
}

/// OSV's "0" lies below every version, even 0.0.0-alpha.
bool IsFromTheStart(const RangeEvent& event) {
  return event.kind == Kind::kIntroduced && event.version == "0";
}

bool IsBelowLimits(Ecosystem ecosystem, const AffectedRange& range, std::string_view version) {
  bool has_limit = false;
  for (const RangeEvent& event : range) {
    if (event.kind != Kind::kLimit) continue;
    if (!std::is_gteq(Compare(ecosystem, version, event.version))) return true;
    has_limit = true;
  }
  return !has_limit;
}

/// Whether `end` closes the interval that `start` opens, before that reaches `version`. Both are
/// events of one range.
bool Closes(Ecosystem ecosystem, const RangeEvent& start, const RangeEvent& end,
            std::string_view version) {
  const std::partial_ordering position = Compare(ecosystem, version, end.version);
  const bool is_passed = (end.kind == Kind::kFixed && std::is_gteq(position)) ||
                         (end.kind == Kind::kLastAffected && std::is_gt(position));
  if (!is_passed) return false;
  if (IsFromTheStart(start)) return true;
  const std::partial_ordering order = Compare(ecosystem, end.version, start.version);
  // Where versions do not settle which came first, the order in which they were written does.
  if (order == kUnordered || (std::is_eq(order) && end.kind == Kind::kFixed)) return &end > &start;
  return std::is_gteq(order);
}

/// The OSV schema's evaluation, without its sort: bounds that cannot be parsed have no place in
/// one.
bool Includes(Ecosystem ecosystem, const AffectedRange& range, std::string_view version) {
  if (!IsBelowLimits(ecosystem, range, version)) return false;
  return std::ranges::any_of(range, [&](const RangeEvent& start) {
    if (start.kind != Kind::kIntroduced) return false;
    if (!IsFromTheStart(start) && std::is_lt(Compare(ecosystem, version, start.version))) {
      return false;
    }
    return std::ranges::none_of(
        range, [&](const RangeEvent& end) { return Closes(ecosystem, start, end, version); });
  });
}

std::vector<std::string_view> FixesOf(const Advisory& advisory) {
  std::vector<std::string_view> fixes;
  for (const AffectedRange& range : advisory.ranges) {
    for (const RangeEvent& event : range) {
      if (event.kind == Kind::kFixed) fixes.emplace_back(event.version);
    }
  }
  return fixes;
}

}  // namespace

std::string_view NameOf(Severity severity) {
  constexpr std::array<std::string_view, 5> kNames = {"unknown", "low", "moderate", "high",
                                                      "critical"};
  return kNames[static_cast<std::size_t>(severity)];
}

bool Advisory::Affects(std::string_view version) const {
  const auto is_same = [&](const std::string& listed) {
    return std::is_eq(Compare(ecosystem, version, listed));
  };
  if (std::ranges::any_of(versions, is_same)) return true;
  if (!IsReadable(ecosystem, version)) return AffectsEveryVersion();
  return std::ranges::any_of(
      ranges, [&](const AffectedRange& range) { return Includes(ecosystem, range, version); });
}

bool Advisory::AffectsEveryVersion() const {
  const auto is_first = [](const RangeEvent& event) {
    return IsFromTheStart(event) || (event.kind == Kind::kIntroduced &&
                                     (event.version == "0.0.0" || event.version == "0.0.0-0"));
  };
  const auto is_end = [](const RangeEvent& event) {
    return event.kind != Kind::kIntroduced && event.version != "*";
  };
  return std::ranges::any_of(ranges, [&](const AffectedRange& range) {
    return std::ranges::any_of(range, is_first) && std::ranges::none_of(range, is_end);
  });
}

std::optional<std::string> Advisory::NearestFix(std::string_view version) const {
  std::optional<std::string> nearest;
  for (const std::string_view fix : FixesOf(*this)) {
    if (!std::is_lt(Compare(ecosystem, version, fix)) || Affects(fix)) continue;
    if (!nearest || std::is_lt(Compare(ecosystem, fix, *nearest))) nearest = fix;
  }
  return nearest;
}

std::vector<std::string> Advisory::Intervals() const {
  const auto spell = [normalize = ecosystem.traits().normalize_bound](const std::string& bound) {
    return normalize != nullptr ? normalize(bound) : bound;
  };
  const auto spell_start = [&](const RangeEvent& start) {
    const std::string first = IsFromTheStart(start) ? "" : spell(start.version);
    return first.empty() ? "0.0.0-0" : first;
  };
  constexpr std::string_view kAboveAll = "999999999999.0.0";
  std::vector<std::string> intervals;
  for (const AffectedRange& range : ranges) {
    for (const RangeEvent& start : range) {
      if (start.kind != Kind::kIntroduced || !IsBelowLimits(ecosystem, range, kAboveAll)) continue;
      intervals.push_back(">=" + spell_start(start));
      // Every end above the start is a bound, and the lowest holds.
      for (const RangeEvent& end : range) {
        if (!Closes(ecosystem, start, end, kAboveAll)) continue;
        intervals.back() += (end.kind == Kind::kFixed ? " <" : " <=") + spell(end.version);
      }
    }
  }
  return intervals;
}

bool Advisory::IsFixedBy(std::string_view version) const {
  const auto is_same = [&](std::string_view fix) {
    return std::is_eq(Compare(ecosystem, version, fix));
  };
  return std::ranges::any_of(FixesOf(*this), is_same) && !Affects(version);
}

}  // namespace tidegate
