#include "resolver/debian/closure.h"

#include "core/debian/traits.h"
#include "core/text.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

using debian::PackageRecord;

PackageRecord Record(std::string_view name, std::string version, std::string depends = {},
                     std::string provides = {}) {
  return {.release = {Must(PackageId::Parse(debian::kEcosystem, name)), std::move(version)},
          .sha256 = Hash::Of(HashAlgorithm::kSha256, name),
          .depends = std::move(depends),
          .provides = std::move(provides)};
}

/// Also checks that neither the index's order nor the packages that were not chosen matter.
std::string Resolve(std::vector<PackageRecord> records,
                    const debian::Selection& selection = {{"app"}}) {
  const auto resolve = [&](const std::vector<PackageRecord>& from) {
    return debian::ResolveClosure(debian::PackageIndex(from), selection);
  };
  const auto describe = [](const std::vector<PackageRecord>& packages) {
    std::string text;
    for (const PackageRecord& package : packages) text += package.release.ToString() + " ";
    return std::string(Trim(text));
  };
  const auto chosen = resolve(records);
  if (!chosen) return chosen.error().message();
  CHECK(describe(Must(resolve({records.rbegin(), records.rend()}))) == describe(*chosen));
  CHECK(describe(Must(resolve(*chosen))) == describe(*chosen));
  return describe(*chosen);
}

TEST_CASE("DebianClosureFollowsCyclesAndTakesTheHighestVersion") {
  CHECK(Resolve({Record("app", "1", "lib:any"), Record("lib", "1.10", "app"), Record("lib", "1.9"),
                 Record("other", "1")}) == "app@1 lib@1.10");
}

TEST_CASE("DebianClosureHonoursEachComparison") {
  const auto with = [](const std::string& constraint) {
    return Resolve(
        {Record("app", "1", "lib " + constraint), Record("lib", "1"), Record("lib", "2")});
  };
  CHECK(with("(<< 2)") == "app@1 lib@1");
  CHECK(with("(<= 2)") == "app@1 lib@2");
  CHECK(with("(=1)") == "app@1 lib@1");
  CHECK(with("(>= 2)") == "app@1 lib@2");
  CHECK(with("(>> 2)") == "app needs lib (>> 2), and no package fits");
}

TEST_CASE("DebianClosurePrefersAnAlternativeThatIsNeededAnyway") {
  CHECK(Resolve({Record("app", "1", "a | b, lib"), Record("a", "1"), Record("b", "1"),
                 Record("lib", "1", "b")}) == "app@1 b@1 lib@1");
  CHECK(Resolve({Record("app", "1", "gone | b | a"), Record("a", "1"), Record("b", "1")}) ==
        "app@1 b@1");
}

TEST_CASE("DebianClosureNeedsAVersionedProvidesForAVersionedNeed") {
  CHECK(Resolve({Record("app", "1", "awk (>= 2)"), Record("a", "9", "", "awk"),
                 Record("b", "1", "", "awk (= 2)"), Record("c", "1", "", "awk (= 3)")}) ==
        "app@1 b@1");
}

TEST_CASE("DebianClosureNeverHoldsTwoVersionsOfAPackage") {
  CHECK(Resolve({Record("app", "1", "lib, old"), Record("old", "1", "lib (= 1)"),
                 Record("lib", "1"), Record("lib", "2")}) ==
        "old needs lib (= 1), and no package fits");
}

TEST_CASE("DebianClosureSkipsWhatIsLeftOut") {
  CHECK(Resolve({Record("app", "1", "big"), Record("big", "1")}, {{"app"}, {"big"}}) == "app@1");
}

TEST_CASE("DebianExtrasGetWhatIsLeftOutOfTheRest") {
  CHECK(Resolve({Record("app", "1", "big"), Record("big", "1"), Record("tool", "1", "big")},
                {{"app"}, {"big"}, {Must(debian::Spec::Parse("tool"))}}) == "app@1 big@1 tool@1");
}

TEST_CASE("DebianExtraChoosesAVersionWhereverItIsNeeded") {
  const auto with = [](std::string_view spec) {
    return Resolve({Record("app", "1", "lib"), Record("lib", "1.5-1"), Record("lib", "2.0-1")},
                   {{"app"}, {}, {Must(debian::Spec::Parse(spec))}});
  };
  CHECK(with("lib") == "app@1 lib@2.0-1");
  CHECK(with("lib=1.5-1") == "app@1 lib@1.5-1");
  CHECK(with("lib=1.*") == "app@1 lib@1.5-1");
  for (const char* bad : {"lib=", "lib=*", "lib=latest", "lib=1 2", "lib=1*2", "Lib", "lib>=1"})
    CHECK(debian::Spec::Parse(bad).FailedWith(Code::kBadInput));
}

}  // namespace
}  // namespace tidegate::test
