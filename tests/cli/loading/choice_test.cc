// Which releases are due to be loaded, and what is said if they are not. No microVM is started.

#include "cli/loading/loading_world.h"

namespace tidegate::test {
namespace {

constexpr World::Runtime kNoVm = World::Runtime::kStandIn;

NpmPackage Aged(std::string name, std::int64_t days) {
  return {
      std::move(name), "1.0.0", "", {{"index.js", "exports.a = 1;"}}, LoadingWorld::DaysAgo(days)};
}

TEST_CASE("YoungAndUnknownReleasesAreDueButNotOlderPopularOnes") {
  LoadingWorld world(kNoVm);
  world.SetPolicy("lists.allow", R"(["npm:quiet-harbour-ledger"])");
  world.Depend({Aged("express", 31), Aged("lodash", 29), Aged("quiet-harbour-ledger", 200)});
  const auto build = [&] { return world.Ask({"build", "--scripts=skip"}); };
  const Reply reply = build();
  CHECK(reply.status == 0);
  CHECK(reply.RulesOf("express").empty());
  CHECK(reply.RulesOf("lodash") == "not-loaded:warn");
  CHECK_CONTAINS(reply.FindingOf("lodash")["message"].Text(), "it is young, but it was not loaded");
  CHECK_CONTAINS(reply.FindingOf("quiet-harbour-ledger")["message"].Text(), "not well known");

  world.SetPolicy("code.young_days", "5");
  CHECK(build().RulesOf("lodash").empty());
  world.SetPolicy("code.load", R"("all")");
  CHECK(build().RulesOf("express") == "not-loaded:warn");
  world.SetPolicy("code.load", R"("none")");
  CHECK(build().json["verdict"].Text() == "allow");
}

TEST_CASE("OneWarningSpeaksForManyUnloadedReleasesAndTheBuildIsNotRepeated") {
  LoadingWorld world(kNoVm);
  world.Depend({Aged("a", 9), Aged("b", 9), Aged("c", 9), Aged("d", 9), Aged("e", 9)});
  const Reply reply = world.Ask({"build", "--scripts=skip"});
  CHECK(reply.status == 0);
  CHECK_CONTAINS(reply.FindingOf("a")["message"].Text(),
                 "it and 4 others (b@1.0.0, c@1.0.0, d@1.0.0 and 1 more) were not loaded");
  CHECK(reply.RulesOf("b").empty());
  const std::string again = world.Run({"build", "--scripts=skip"}).err;
  CHECK_CONTAINS(again, "Nothing has changed");
  CHECK_CONTAINS(again, "not loaded");

  world.SetPolicy("rules.not-loaded", R"("deny")");
  const Reply denied = world.Ask({"build", "--scripts=skip"});
  CHECK(denied.status == 1);
  CHECK(denied.RulesOf("e") == "not-loaded:deny");
}

TEST_CASE("ABuildWithNoMicroVmWorksAndTriesAgainNextTime") {
  LoadingWorld world(kNoVm);
  world.Depend({Aged("fresh", 9)});
  world.Require({{.name = "recent"}});
  // The second has Python's layer stored.
  for (int build = 0; build < 2; ++build) {
    const Reply reply = world.BuildAndWatch();
    INFO(reply.text);
    CHECK(reply.status == 0);
    CHECK(reply.RulesOf("fresh") == "not-loaded:warn");
    CHECK(reply.RulesOf("recent") == "not-loaded:warn");
    CHECK_FALSE(Contains(reply.text, "Nothing has changed"));
  }
}

}  // namespace

}  // namespace tidegate::test
