#include "runtime/load/sifting.h"

#include <algorithm>
#include <atomic>

#include "core/npm/traits.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

std::vector<Release> Numbered(int count) {
  std::vector<Release> releases;
  releases.reserve(count);
  for (int number = 0; number < count; ++number)
    releases.push_back({Must(PackageId::Parse(npm::kEcosystem, fmt::format("p{}", number))), "1"});
  return releases;
}

TEST_CASE("OneCulpritAmongAHundredIsFoundWithFewMicroVms") {
  const std::vector<Release> releases = Numbered(100);
  std::atomic<int> runs = 0;
  const auto sifted = Must(SiftLoads(releases, [&](const std::vector<Release>& group) {
    ++runs;
    LoadOutcome outcome;
    if (std::ranges::count(group, releases[57]) > 0) outcome.deeds.seen.names = {"drop.example"};
    return Result<LoadOutcome>(outcome);
  }));
  REQUIRE(sifted.size() == releases.size());
  for (const auto& [release, load] : sifted) {
    CHECK(load.outcome.deeds.IsAny() == (release == releases[57]));
    CHECK(load.outcome.failure.empty());
  }
  CHECK(runs <= 20);
}

TEST_CASE("WhatWasSeenOnlyInCompanyIsNotLost") {
  const std::vector<Release> releases = Numbered(3);
  const auto sift = [&](const Behaviour& together) {
    return Must(SiftLoads(releases,
                          [&](const std::vector<Release>& group) {
                            return Result<LoadOutcome>(
                                LoadOutcome{.deeds = {group.size() > 1 ? together : Behaviour()}});
                          }))
        .at(releases[0]);
  };
  const SiftedLoad with_keys = sift({.keys_read = {"/home/sandbox/.netrc"}});
  CHECK(with_keys.outcome.deeds.HasSecrets());
  CHECK(with_keys.companions == std::vector{releases[1], releases[2]});
  CHECK_CONTAINS(sift({.names = {"drop.example"}}).outcome.failure, "none did alone");
}

TEST_CASE("AReleaseThatDidNotFinishInCompanyIsTriedAlone") {
  const std::vector<Release> releases = Numbered(3);
  const auto sifted = Must(SiftLoads(releases, [&](const std::vector<Release>& group) {
    return Result<LoadOutcome>(group.size() > 1 ? LoadOutcome{.unfinished = {releases[1]}}
                                                : LoadOutcome{.deeds = {.hang = "hung"}});
  }));
  for (const auto& [release, load] : sifted)
    CHECK(load.outcome.deeds.IsAny() == (release == releases[1]));
}

}  // namespace

}  // namespace tidegate::test
