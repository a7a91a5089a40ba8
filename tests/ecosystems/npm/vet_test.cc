#include "core/timestamp.h"
#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

TEST_CASE("PackageThatIsOptionalAndAlsoRequiredMustHaveItsDependencies") {
  World world;
  world.registry().Publish({"a", "1.0.0", R"("optionalDependencies": {"broken": "1"})"});
  world.registry().Publish({"b", "1.0.0", R"("dependencies": {"broken": "1"})"});
  world.registry().Publish({"broken", "1.0.0", R"("dependencies": {"gone": "1"})"});
  CHECK(world.Ask({"vet", "npm:a"}).status == 0);
  CHECK_CONTAINS(world.Ask({"vet", "npm:a", "npm:b"}).RulesOf("gone"), "not-found:deny");
}

TEST_CASE("VetOfAPackageForAnotherPlatformJudgesItsDependencies") {
  World world;
  world.registry().Publish(
      {"for-mac", "1.0.0", R"("os": ["darwin"], "dependencies": {"fresh": "1"})"});
  world.registry().Publish({.name = "fresh", .published = FormatTimestamp(Now())});
  world.registry().Publish({"plain"});
  for (const Reply& reply :
       {world.Ask({"vet", "npm:for-mac"}), world.Ask({"vet", "npm:plain", "npm:for-mac"})}) {
    CHECK(reply.RulesOf("for-mac").empty());
    CHECK(reply.RulesOf("fresh") == "too-new:review");
  }
}

TEST_CASE("VetOfASpecJudgesWhatItsShrinkwrapPinsAndItsArchiveCarries") {
  World world;
  world.SetPolicy("lists.deny", R"(["npm:old@1.0.0", "npm:inner"])");
  world.registry().Publish({"old", "1.0.0"});
  world.registry().Publish({"old", "1.1.0"});
  const std::string shrinkwrap = fmt::format(
      R"({{"lockfileVersion": 3, "packages": {{"": {{}}, "node_modules/old": {{{}}}}}}})",
      world.registry().EntryFor("old"));
  world.registry().Publish({"pinning",
                            "1.0.0",
                            R"("_hasShrinkwrap": true, "dependencies": {"old": "^1"})",
                            {{"npm-shrinkwrap.json", shrinkwrap}}});
  world.registry().Publish(
      {"carrying",
       "1.0.0",
       R"("dependencies": {"inner": "1"}, "bundleDependencies": ["inner"])",
       {{"node_modules/inner/package.json", R"({"name": "inner", "version": "1.0.0"})"}}});

  CHECK(world.Ask({"vet", "npm:pinning"}).RulesOf("old") == "denylist:deny");
  CHECK(world.Ask({"vet", "npm:carrying"}).RulesOf("inner") == "denylist:deny");
}

}  // namespace

}  // namespace tidegate::test
