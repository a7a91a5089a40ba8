#include "runtime/load/sifting.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/parallel.h"

namespace tidegate {
namespace {

using LoadGroup = std::vector<Release>;
using SiftedLoads = std::map<Release, SiftedLoad>;

constexpr std::size_t kLargestGroup = 40;
/// A second microVM pays for its start only with this many to load.
constexpr std::size_t kSmallestGroup = 8;
constexpr std::size_t kPartsOfGroup = 4;

/// Neighbours stay together, since packages of one scope share their dependencies.
void SplitInto(std::size_t parts, const LoadGroup& group, std::vector<LoadGroup>& groups) {
  parts = std::min(parts, group.size());
  const std::size_t first = groups.size();
  groups.resize(first + parts);
  for (std::size_t i = 0; i < group.size(); ++i)
    groups[first + i * parts / group.size()].push_back(group[i]);
}

/// Code may act only now and then, and what was seen once must not be lost in the splitting.
void KeepUnexplained(const LoadGroup& group, const LoadOutcome& together, SiftedLoads& sifted) {
  const auto any_member = [&](bool (Deeds::*has)() const) {
    return std::ranges::any_of(
        group, [&](const Release& each) { return (sifted.at(each).outcome.deeds.*has)(); });
  };
  const bool hides_secrets = together.deeds.HasSecrets() && !any_member(&Deeds::HasSecrets);
  // Only the sum of them may have been too much for one microVM.
  Deeds deeds = together.deeds;
  deeds.hang.clear();
  deeds.seen.gap.clear();
  if (!hides_secrets && (!deeds.IsAny() || any_member(&Deeds::IsAny))) return;
  for (const Release& release : group) {
    SiftedLoad& load = sifted.at(release);
    if (hides_secrets) {
      load.outcome.deeds.seen.keys_read = deeds.seen.keys_read;
      load.outcome.deeds.seen.leaks = deeds.seen.leaks;
      load.companions = group;
      std::erase(load.companions, release);
    } else {
      load.outcome.failure = "releases did something when loaded together that none did alone";
    }
  }
}

}  // namespace

Result<SiftedLoads> SiftLoads(
    const std::vector<Release>& releases,
    const std::function<Result<LoadOutcome>(const std::vector<Release>&)>& load) {
  SiftedLoads sifted;
  std::vector<std::pair<LoadGroup, LoadOutcome>> split;
  std::vector<LoadGroup> next;
  SplitInto(std::max((releases.size() + kLargestGroup - 1) / kLargestGroup,
                     std::min(CoreCount(), releases.size() / kSmallestGroup)),
            releases, next);
  while (!next.empty()) {
    const std::vector<LoadGroup> groups = std::exchange(next, {});
    std::vector<Result<LoadOutcome>> outcomes(groups.size(), LoadOutcome());
    ParallelFor(groups.size(), CoreCount(), [&](std::size_t i) { outcomes[i] = load(groups[i]); });
    for (std::size_t i = 0; i < groups.size(); ++i) {
      LoadOutcome outcome = TRY(std::move(outcomes[i]));
      if (groups[i].size() == 1) {
        sifted[groups[i].front()] = {std::move(outcome)};
      } else if (outcome.deeds.IsAny()) {
        SplitInto(kPartsOfGroup, groups[i], next);
        split.emplace_back(groups[i], std::move(outcome));
      } else {
        for (const Release& release : groups[i]) sifted[release].outcome.failure = outcome.failure;
        for (const Release& release : outcome.unfinished) next.push_back({release});
      }
    }
  }
  for (const auto& [group, together] : split | std::views::reverse)
    KeepUnexplained(group, together, sifted);
  return sifted;
}

}  // namespace tidegate
