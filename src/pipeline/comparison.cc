// A release beside those before it: few honest updates gain native code, or a new thing to do.

#include <algorithm>

#include "pipeline/admission.h"
#include "pipeline/code_reading.h"

namespace tidegate {
namespace {

std::vector<EarlierRelease> EarlierThan(const Candidate& candidate) {
  if (!candidate.registry || !candidate.registry->publication) return {};
  return candidate.registry->publication->earlier;
}

}  // namespace

std::vector<EarlierRelease> BaselinesOf(const Candidate& candidate) {
  std::vector<EarlierRelease> baselines = EarlierThan(candidate);
  std::ranges::reverse(baselines);
  return baselines;
}

void Admission::CompareWithEarlier(const ReadableRelease& release, const EarlierOpener& open,
                                   ContentFacts& facts) const {
  if (!facts.holds.executables.empty()) facts.earlier = CompareNativeCode(release, open);
  CompareSourceCode(release, open, facts);
}

void Admission::CompareSourceCode(const ReadableRelease& release, const EarlierOpener& open,
                                  ContentFacts& facts) const {
  const std::optional<CodeFacts> code = CodeOf(facts.holds);
  if (!code || !code->IsWorthComparing()) return;

  // One that is held excuses nothing.
  std::vector<EarlierRelease> baselines = BaselinesOf(release.candidate());
  const auto is_held = [&](const EarlierRelease& earlier) {
    const Release before{release.package(), earlier.version};
    return !ClearListed(before) || std::ranges::any_of(JudgeLearnt({before}, false), HoldsForCode);
  };
  const bool has_held = std::erase_if(baselines, is_held) > 0;

  // An answer stands, so that a gain is not forgotten when the registry drops the release before.
  if (Result<std::vector<ContentFacts>> known = facts_.About(release.candidate());
      known && !has_held) {
    for (ContentFacts& each : *known) {
      if (each.archive != facts.archive || each.compared_by != CodeFacts::kReaderVersion) continue;
      facts.concerns = std::move(each.concerns);
      facts.compared_by = each.compared_by;
      return;
    }
  }

  std::optional<CodeFacts> before;
  for (const EarlierRelease& earlier : baselines) {
    const auto opened =
        open(ReadableRelease({Release{release.package(), earlier.version}}), Compared::kSourceCode);
    if (!opened && opened.error().code() == Code::kUnavailable)
      facts.comparison_problem = fmt::format("{} ({})", earlier.version, opened.error().message());
    if (opened && *opened) before = CodeOf(**opened);
    if (!before) continue;
    facts.concerns = CompareCode(*code, &*before, earlier.version, !earlier.is_compatible);
    break;
  }
  if (!before) facts.concerns = CompareCode(*code, nullptr, "");
  if (facts.comparison_problem.empty()) facts.compared_by = CodeFacts::kReaderVersion;
}

std::vector<EarlierArchive> Admission::CompareNativeCode(const ReadableRelease& release,
                                                         const EarlierOpener& open) const {
  using Native = EarlierArchive::Native;
  std::vector<EarlierArchive> compared;
  for (const EarlierRelease& earlier : EarlierThan(release.candidate())) {
    EarlierArchive& each =
        compared.emplace_back(EarlierArchive{earlier.version, earlier.is_compatible});
    // Packages for one platform are the largest, and native code is what they are for.
    if (earlier.is_for_platform) continue;
    each.native = Native::kUnknown;
    const Release before{release.package(), earlier.version};
    if (!ClearListed(before)) continue;
    if (const auto facts = open(ReadableRelease({before}), Compared::kNativeCode); !facts) {
      each.problem = facts.error().message();
    } else if (!*facts) {
      each.native = Native::kNotComparable;
    } else {
      each.native = (*facts)->executables.empty() ? Native::kAbsent : Native::kPresent;
    }
  }
  return compared;
}

}  // namespace tidegate
