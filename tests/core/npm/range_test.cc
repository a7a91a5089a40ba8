#include "core/npm/semver.h"
#include "core/text.h"
#include "support/catch.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

using npm::Range;
using npm::Version;

npm::RangeOptions OptionsOf(JsonView row) {
  return {row["loose"].IsTrue() ? npm::Syntax::kLoose : npm::Syntax::kStrict,
          row["includePrerelease"].IsTrue()};
}

void ForEachCase(std::string_view file, const std::function<void(JsonView)>& check) {
  const auto vectors = Vectors(file);
  if (!vectors) return;
  for (const JsonView row : (*vectors)["cases"].Items()) {
    INFO(row.Dump());
    check(row);
  }
}

TEST_CASE("VersionsParseAsInNodeSemver") {
  ForEachCase("semver-valid-versions", [](JsonView row) {
    const auto version = Version::Parse(row["input"].Text(), npm::Syntax::kStrict);
    REQUIRE(version);
    CHECK(std::to_string(version->major) == row["expected"]["major"].Dump());
    CHECK(std::to_string(version->minor) == row["expected"]["minor"].Dump());
    CHECK(std::to_string(version->patch) == row["expected"]["patch"].Dump());
    CHECK(version->prerelease.empty() == row["expected"]["prerelease"].Items().empty());
  });
  ForEachCase("semver-invalid-versions", [](JsonView row) {
    CHECK_FALSE(Version::Parse(row["input"].Text(), OptionsOf(row).syntax));
  });
}

TEST_CASE("VersionsCompareAsInNodeSemver") {
  for (const char* file : {"semver-comparisons", "semver-equality"}) {
    ForEachCase(file, [](JsonView row) {
      const auto a = Version::Parse(row["a"].Text(), OptionsOf(row).syntax);
      const auto b = Version::Parse(row["b"].Text(), OptionsOf(row).syntax);
      REQUIRE((a && b));
      CHECK((*a <=> *b) == (*row["expected"].Integer() <=> 0));
    });
  }
}

TEST_CASE("RangesDesugarAsInNodeSemver") {
  ForEachCase("semver-range-parse", [](JsonView row) {
    const auto range = Range::Parse(row["range"].Text(), OptionsOf(row));
    CHECK((range ? range->ToString() : "") == row["expected"].Text());
  });
}

TEST_CASE("RangesMatchAsInNodeSemver") {
  for (const char* file : {"semver-range-include", "semver-range-exclude"}) {
    ForEachCase(file, [](JsonView row) {
      CHECK(npm::Satisfies(row["version"].Text(), row["range"].Text(), OptionsOf(row)) ==
            row["expected"].IsTrue());
    });
  }
}

TEST_CASE("RangesIntersectAsInNodeSemver") {
  ForEachCase("semver-range-intersection", [](JsonView row) {
    CHECK(Range::Parse(row["a"].Text())->Intersects(*Range::Parse(row["b"].Text())) ==
          row["expected"].IsTrue());
  });
}

TEST_CASE("PrereleasesMatchOnlyRangesThatNameTheirNumbers") {
  CHECK(npm::Satisfies("1.2.3-beta.10", "^1.2.3-beta.9"));
  CHECK_FALSE(npm::Satisfies("1.2.4-beta.1", "^1.2.3-beta.9"));
  CHECK(npm::Satisfies("1.2.4-beta.1", "^1.2.3", {.include_prerelease = true}));
}

TEST_CASE("RangeMayHaveManyAlternativesButNotManyComparisonsInOne") {
  const std::vector<std::string> terms(101, ">=1.0.0");
  CHECK(npm::Range::Parse(Join(terms, " || ")));
  CHECK_FALSE(npm::Range::Parse(Join(terms, " ")));
}

}  // namespace
}  // namespace tidegate::test
