#include "gate/feeds/advisory.h"

#include "core/digest.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "gate/feeds/cvss.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

using enum RangeEvent::Kind;

Advisory Npm(AffectedRange range) {
  return {.ecosystem = npm::kEcosystem, .ranges = {std::move(range)}};
}

TEST_CASE("RangeEventsCountInVersionOrderHoweverTheyAreWritten") {
  const Advisory advisory = Npm(
      {{kFixed, "2.10.0"}, {kIntroduced, "2.0.0"}, {kLastAffected, "1.5.0"}, {kIntroduced, "1.2"}});
  for (const char* version : {"1.2.0", "1.5.0", "2.0.0", "2.9.0", "2.10.0-rc.1"}) {
    CHECK(advisory.Affects(version));
  }
  for (const char* version : {"1.1.9", "1.2.0-0", "1.5.1", "2.10.0", "3.0.0"}) {
    CHECK_FALSE(advisory.Affects(version));
  }
  CHECK_FALSE(advisory.AffectsEveryVersion());
}

TEST_CASE("RangeThatStartsWhereAnotherEndsStaysOpen") {
  CHECK(Npm({{kIntroduced, "1.0.0"}, {kFixed, "2.0.0"}, {kIntroduced, "2.0.0"}}).Affects("2.0.0"));
  CHECK_FALSE(Npm({{kIntroduced, "2.0.0"}, {kFixed, "2.0.0"}}).Affects("2.0.0"));
  const Advisory one = Npm({{kLastAffected, "2.0.0"}, {kIntroduced, "2.0.0"}});
  CHECK(one.Affects("2.0.0"));
  CHECK_FALSE(one.Affects("2.0.1"));
}

TEST_CASE("LimitEndsARangeWithoutBeingAFix") {
  const Advisory advisory = Npm({{kIntroduced, "0"}, {kLimit, "2.0.0"}});
  CHECK(advisory.Affects("0.0.0-alpha"));
  CHECK_FALSE(advisory.Affects("2.0.0"));
  CHECK_FALSE(advisory.NearestFix("1.0.0"));
  CHECK(Npm({{kIntroduced, "0"}, {kLimit, "*"}}).AffectsEveryVersion());
}

TEST_CASE("UnparsableVersionsAndBoundsDoNotHideAnAdvisory") {
  CHECK(Npm({{kIntroduced, "0"}}).Affects("nightly"));
  CHECK(Advisory{.ecosystem = npm::kEcosystem, .versions = {"nightly"}}.Affects("nightly"));
  CHECK(Npm({{kIntroduced, "1.0.0"}, {kFixed, "soon"}}).Affects("9.0.0"));
  const Advisory vague = Npm({{kIntroduced, "long ago"}, {kFixed, "2.0.0"}});
  CHECK(vague.Affects("0.1.0"));
  CHECK_FALSE(vague.Affects("2.0.0"));
}

TEST_CASE("PythonAdvisoriesMatchEverySpellingAndLocalBuild") {
  const Advisory advisory{.ecosystem = pypi::kEcosystem,
                          .versions = {"1.0"},
                          .ranges = {{{kIntroduced, "2.0"}, {kLastAffected, "2.1"}}}};
  for (const char* version : {"1.0.0", "1.0+cpu", "2.1rc1", "2.1+cpu"}) {
    CHECK(advisory.Affects(version));
  }
  for (const char* version : {"1.0.post1", "2.0rc1", "2.1.post1"}) {
    CHECK_FALSE(advisory.Affects(version));
  }
}

TEST_CASE("NearestFixIsTheLowestThatIsItselfUnaffected") {
  const Advisory advisory{.ecosystem = npm::kEcosystem,
                          .ranges = {{{kIntroduced, "3.0.0"}, {kFixed, "3.0.1"}},
                                     {{kIntroduced, "0"}, {kFixed, "1.5.0"}},
                                     {{kIntroduced, "1.4.0"}, {kFixed, "1.10.0"}}}};
  CHECK(advisory.NearestFix("1.0.0") == "1.10.0");
  CHECK(advisory.NearestFix("3.0.0") == "3.0.1");
  CHECK_FALSE(advisory.NearestFix("3.0.1"));
  CHECK(advisory.IsFixedBy("1.10.0"));
  CHECK_FALSE(advisory.IsFixedBy("1.5.0"));
  CHECK_FALSE(advisory.IsFixedBy("1.10.1"));
}

TEST_CASE("CvssVectorsGetTheirPublishedBaseScores") {
  CHECK(CvssScoreInTenths("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H") == 98);
  CHECK(CvssScoreInTenths("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:C/C:H/I:H/A:H") == 100);
  CHECK(CvssScoreInTenths("CVSS:3.0/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N/E:P") == 61);
  CHECK(CvssScoreInTenths("CVSS:3.1/AV:L/AC:L/PR:L/UI:N/S:U/C:H/I:N/A:N") == 55);
  CHECK(CvssScoreInTenths("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:N") == 0);
  CHECK(SeverityOfCvss("CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:C/C:H/I:H/A:H") == Severity::kCritical);
  CHECK(SeverityOfCvss("CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:H") == Severity::kHigh);
  CHECK(SeverityOfCvss("CVSS:3.1/AV:N/AC:L") == Severity::kUnknown);
}

TEST_CASE("EveryCvss4BaseVectorScoresAsAnotherImplementationHasIt") {
  std::vector<std::string> vectors = {"CVSS:4.0"};
  for (const std::string_view metric :
       Words("AV:NALP AC:LH AT:NP PR:NLH UI:NPA VC:HLN VI:HLN VA:HLN SC:HLN SI:HLN SA:HLN")) {
    std::vector<std::string> longer;
    for (const std::string& start : vectors) {
      for (const char value : metric.substr(3))
        longer.push_back(fmt::format("{}/{}{}", start, metric.substr(0, 3), value));
    }
    vectors = std::move(longer);
  }
  std::string scores;
  for (const std::string& vector : vectors)
    scores += fmt::format("{}\n", CvssScoreInTenths(vector).value_or(-1));
  // Of the same 104,976 lines, from Red Hat's Python package cvss 3.6.
  CHECK(Digest::Of(scores).Hex() ==
        "30363e5ad795f5cd4f8c43ecc829254eaea2622176aeeb52e910fe17c6b51276");

  const std::string worst = "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N";
  CHECK(CvssScoreInTenths(worst + "/SA:N/E:U") == 93);
  for (const char* end : {"", "/SA:", "/SA:X", "/SA:HL"})
    CHECK_FALSE(CvssScoreInTenths(worst + end));
}

}  // namespace
}  // namespace tidegate::test
