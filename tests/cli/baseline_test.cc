#include <algorithm>

#include "core/text.h"
#include "core/timestamp.h"
#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

std::string ApprovedBy(const Reply& baseline) {
  std::vector<std::string> items;
  for (const JsonView item : baseline.json["decisions"].Items())
    items.push_back(item["name"].Text() + ":" + item["rule"].Text());
  std::ranges::sort(items);
  return Join(items, " ");
}

void PublishOn(World& world, const std::string& name, const std::vector<std::string>& days) {
  for (int minor = 0; const std::string& day : days) {
    world.registry().Publish({.name = name,
                              .version = fmt::format("1.{}.0", minor++),
                              .published = day + "T00:00:00.000Z"});
  }
}

TEST_CASE("AnEstablishedNameIsNeitherUnfamiliarNorALookalike") {
  World world;
  world.EnforceNameRules();
  // On the longer list, and one slip from a popular name.
  world.registry().Publish({"uuid4"});
  CHECK(world.Ask({"vet", "npm:uuid4"}).RulesOf("uuid4").empty());
  CHECK(world.Run({"vet", "--names-only", "npm:uuid4"}).status == 0);
}

TEST_CASE("YearsOfReleasesAnswerForAnUnfamiliarNameButNotForAMisspelling") {
  World world;
  world.EnforceNameRules();
  const std::vector<std::string> years = {"2016-01-01", "2016-06-01"};
  const auto rules_of = [&](const std::string& name, const std::vector<std::string>& days) {
    PublishOn(world, name, days);
    return world.Ask({"vet", "npm:" + name}).RulesOf(name);
  };
  const auto ago = [](int days) {
    return FormatTimestamp(Now() - (days * kSecondsPerDay)).substr(0, 10);
  };
  CHECK(rules_of("qzx-kept-up", years).empty());
  CHECK(rules_of("expresss", years) == "lookalike:review");
  CHECK(rules_of("express-official", years).empty());
  CHECK(rules_of("lodash-official", {"2016-01-01"}) == "lookalike:review unfamiliar:review");
  CHECK(rules_of("qzx-shuffled", {"2016-03-01", "2016-01-01", "2016-05-01"}).empty());
  CHECK(rules_of("qzx-revived", {"2016-01-01", ago(10)}) == "unfamiliar:review");
  CHECK(rules_of("qzx-parked", {"2016-01-01"}) == "unfamiliar:review");
  CHECK(rules_of("qzx-burst", {"2016-01-01", "2016-01-02", "2016-01-03", "2016-01-04"}) ==
        "unfamiliar:review");
  CHECK(rules_of("qzx-young", {ago(700), ago(500), ago(300), ago(100)}) == "unfamiliar:review");

  const std::string image = world.Build({"npm:qzx-kept-up"});
  CHECK(world.Run({"--offline", "image", "verify", image}).status == 0);
}

TEST_CASE("ANameInAnEstablishedScopeIsFamiliarOnceTheRegistryHasIt") {
  World world;
  world.EnforceNameRules();
  for (const char* name : {"@babel/qzx", "@excalidraw/qzx", "@qzx/qzx"})
    world.registry().Publish({name});
  CHECK(world.Run({"vet", "npm:@babel/qzx", "npm:@excalidraw/qzx"}).status == 0);
  CHECK(world.Run({"vet", "npm:@qzx/qzx"}).status == 3);
  CHECK(world.Run({"vet", "--names-only", "npm:@babel/qzx"}).status == 3);
}

TEST_CASE("OneBaselineShowsAndApprovesAllThatAProjectRaises") {
  World world;
  world.EnforceNameRules();
  world.SetPolicy("rules.dropped-entry", R"("review")");
  world.Depend(
      {{"qzx-one"},
       {"expresss"},
       {.name = "ms", .published = FormatTimestamp(Now())},
       {.name = "qzx-two", .files = {{"link", "package.json", 0777, Member::Kind::kSymlink}}}});
  CHECK(ApprovedBy(world.Ask({"review", "baseline", "--rule", "too-new"})) == "ms:too-new");

  const ProcessOutput baseline = world.Run({"review", "baseline"});
  CHECK_CONTAINS(baseline.err, "npm:expresss@1.0.0\n  lookalike: the name imitates express");
  // Only a build sees this one, and only once the name is approved.
  CHECK_CONTAINS(baseline.out, "dropped-entry");
  CHECK_CONTAINS(baseline.out, "Recorded 5 decisions");
  CHECK(world.Run({"build"}).status == 0);
}

TEST_CASE("ABaselineLiftsNoDenialAndApprovesNothingThatOneBringsIn") {
  World world;
  world.EnforceNameRules();
  world.registry().Publish({"crossenv", "1.0.0", R"("dependencies": {"qzx-payload": "1"})"});
  world.registry().Publish({"qzx-payload"});
  world.WriteLock({{"", R"("dependencies": {"crossenv": "1"})"},
                   {"node_modules/crossenv", world.registry().EntryFor("crossenv")},
                   {"node_modules/qzx-payload", world.registry().EntryFor("qzx-payload")}});
  CHECK(ApprovedBy(world.Ask({"review", "baseline"})).empty());
  CHECK_CONTAINS(world.Run({"review", "baseline"}).err, "Still in the way:\ndeny npm:crossenv");
}

TEST_CASE("ABaselineLeavesANameThatAppearedAfterItWasAskedFor") {
  World world;
  world.EnforceNameRules();
  REQUIRE(world.Run({"vet", "npm:qzx-invented"}).status == 1);
  world.Depend({{"qzx-invented"}});
  CHECK(ApprovedBy(world.Ask({"review", "baseline"})).empty());
  CHECK(world.Run({"build"}).status == 3);
}

TEST_CASE("ABaselineWithNoDownloadsApprovesNoUrlDependency") {
  World world;
  const std::string url = "https://files.example/kit.tgz";
  world.WriteLock({{"", fmt::format(R"("dependencies": {{"kit": "{}"}})", url)},
                   {"node_modules/kit",
                    fmt::format(R"("version": "1.0.0", "resolved": "{}", "integrity": "{}")", url,
                                IntegrityOf("kit"))}});
  CHECK(ApprovedBy(world.Ask({"review", "baseline", "--no-downloads"})).empty());
  CHECK(world.Ask({"vet"}).RulesOf("kit") == "pinned-source:review");
}

TEST_CASE("ARefusalOfManyPackagesIsASummaryThatEndsInOneCommand") {
  World world;
  world.EnforceNameRules();
  std::vector<NpmPackage> packages = {{"expresss"}};
  for (char letter = 'a'; letter <= 'z'; ++letter)
    packages.push_back({fmt::format("qzx-{}", letter)});
  world.Depend(packages);
  const ProcessOutput refused = world.Run({"vet"});
  const std::string text = refused.out + refused.err;
  CHECK(refused.status == 3);
  CHECK_CONTAINS(text,
                 "review 27 packages\n  lookalike (1): npm:expresss@1.0.0\n  unfamiliar (27): ");
  CHECK_CONTAINS(text, "`tidegate review baseline`\n");
  CHECK(std::ranges::count(text, '\n') < 10);
}

}  // namespace
}  // namespace tidegate::test
