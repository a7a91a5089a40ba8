#include "core/text.h"
#include "core/timestamp.h"
#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

std::string Pinned(const World& world, const std::string& name) {
  const JsonDocument lock = Must(JsonDocument::Parse(Slurp(world.project() / "package-lock.json")));
  return lock["packages"]["node_modules/" + name]["version"].Text();
}

TEST_CASE("SpecsBuildWithoutAProjectOrAPackageManager") {
  World world;
  world.registry().Publish({"a", "1.0.0", R"("dependencies": {"b": "^1"})"});
  world.registry().Publish({"b", "1.2.0"});
  world.registry().Publish({"b", "2.0.0"});
  const Path modules =
      world.Unpack(world.Build({"npm:a", "pkg:npm/b@2.0.0", "npm:old@npm:b@1"})) / "node_modules";
  CHECK_CONTAINS(Slurp(modules / "b/package.json"), "2.0.0");
  CHECK_CONTAINS(Slurp(modules / "a/node_modules/b/package.json"), "1.2.0");
  CHECK_CONTAINS(Slurp(modules / "old/package.json"), "1.2.0");
  CHECK(Must(ListDirectory(world.project())).empty());
  CHECK(world.Run({"build", "npm:b@1", "npm:b@2"}).status == 2);
}

TEST_CASE("MistypedSpecIsRefusedWithTheRightName") {
  World world;
  world.EnforceNameRules();
  const Reply reply = world.Ask({"build", "npm:expresss", "npm:crossenv"});
  CHECK(reply.status == 1);
  CHECK_CONTAINS(reply.RulesOf("expresss"), "not-found:deny");
  CHECK_CONTAINS(reply.text, R"("suggestion": "express")");
  CHECK(world.registry().server().CountRequests("crossenv") == 0);
}

TEST_CASE("ProjectWithoutALockfileIsResolvedAndToldSo") {
  World world;
  world.registry().Publish({"a"});
  world.registry().Publish({.name = "a", .version = "1.1.0", .published = FormatTimestamp(Now())});
  WriteFile(world.project() / "package.json", R"({"dependencies": {"a": "^1"}})");
  const ProcessOutput build = world.Run({"build"});
  CHECK(build.status == 0);
  CHECK_CONTAINS(build.err, "has no lockfile");
  CHECK_CONTAINS(build.err, "wanted 1.1.0 but chose 1.0.0");
  CHECK_FALSE(Exists(world.project() / "package-lock.json"));

  REQUIRE(world.Run({"lock"}).status == 0);
  CHECK(world.Build() + "\n" == build.out);
}

TEST_CASE("LockKeepsPinsUntilToldToUpdateAndNpmAcceptsIt") {
  World world;
  for (const char* name : {"a", "b"}) world.registry().Publish({name});
  WriteFile(world.project() / "package.json", R"({"dependencies": {"a": "^1", "b": "^1"}})");
  CHECK(world.Run({"lock", "--check"}).status == 2);
  CHECK(world.Run({"lock"}).out == "Wrote package-lock.json\n");
  const std::string first = Slurp(world.project() / "package-lock.json");

  for (const char* name : {"a", "b"}) world.registry().Publish({name, "1.1.0"});
  CHECK(world.Run({"lock"}).out == "Up to date\n");
  CHECK(world.Run({"lock", "--check"}).status == 0);
  CHECK(Slurp(world.project() / "package-lock.json") == first);

  CHECK(world.Run({"lock", "--update", "a"}).status == 0);
  CHECK(Pinned(world, "a") + " " + Pinned(world, "b") == "1.1.0 1.0.0");
  CHECK(world.Run({"lock", "--update"}).status == 0);
  CHECK(Pinned(world, "b") == "1.1.0");
  CHECK_NOTHROW(world.RunNpm(world.project(), {"ci"}));
  CHECK_NOTHROW(world.RunNpm(world.project(), {"ls", "--all"}));
}

TEST_CASE("MissingHashIsFilledOnlyWhenAsked") {
  World world;
  world.registry().Publish({"a"});
  world.registry().Publish({"a", "1.1.0"});
  world.WriteLock({{"node_modules/a", R"("version": "1.0.0")"}});
  CHECK(world.Ask({"lock"}).RulesOf("a") == "integrity:deny");
  CHECK(world.Run({"lock", "--fill-hashes"}).status == 0);
  CHECK(Pinned(world, "a") == "1.0.0");
  CHECK(world.Run({"build"}).status == 0);
}

TEST_CASE("AddEditsBothFilesOrNeither") {
  World world;
  NpmRegistry& registry = world.registry();
  for (const char* name : {"a", "exact", "tilde"}) registry.Publish({name, "1.2.3"});
  registry.Publish({"tainted", "1.0.0", R"("dependencies": {"flatmap-stream": "*"})"});
  registry.Publish({.name = "fresh", .published = FormatTimestamp(Now())});
  const Path manifest = world.project() / "package.json";
  WriteFile(manifest, "{\n\t\"files\": [\"x\"]\n}");

  REQUIRE(world.Run({"add", "npm:a", "npm:exact@1.2.3", "npm:tilde@~1.2"}).status == 0);
  REQUIRE(world.Run({"add", "--dev", "npm:a@1"}).status == 0);
  CHECK(
      Slurp(manifest) ==
      "{\n\t\"files\": [\"x\"],\n\t\"dependencies\": {\n\t\t\"exact\": \"1.2.3\",\n\t\t\"tilde\": "
      "\"~1.2\"\n\t},\n\t\"devDependencies\": {\n\t\t\"a\": \"^1.2.3\"\n\t}\n}");
  CHECK(world.Run({"lock", "--check"}).status == 0);

  const Listing before = ListTree(world.project());
  CHECK(world.Run({"add", "npm:a@1.2.3", "npm:tainted"}).status == 1);
  CHECK(world.Run({"add", "npm:absent"}).status == 1);
  CHECK(world.Run({"add", "npm:fresh"}).status == 3);
  CHECK(world.Run({"add", "a"}).status == 2);
  CHECK(Differences(before, ListTree(world.project())).empty());
}

TEST_CASE("PeerConflictIsExplainedAndLegacyPeerDepsIsHonoured") {
  World world;
  world.registry().Publish({"host", "1.0.0"});
  world.registry().Publish({"host", "2.0.0"});
  world.registry().Publish({"plugin", "1.0.0", R"("peerDependencies": {"host": "^1"})"});
  WriteFile(world.project() / "package.json", R"({"dependencies": {"host": "^2", "plugin": "1"}})");
  const ProcessOutput conflict = world.Run({"lock"});
  CHECK(conflict.status == 4);
  for (const char* part : {"plugin@1.0.0", "^1", "^2"}) CHECK_CONTAINS(conflict.err, part);

  WriteFile(world.project() / ".npmrc", "legacy-peer-deps = true\r\n");
  CHECK(world.Run({"lock"}).status == 0);
  CHECK(world.Run({"build"}).status == 0);
}

TEST_CASE("WhyShowsEachDependantOfEachCopy") {
  World world;
  NpmRegistry& registry = world.registry();
  registry.Publish({"leaf", "1.0.0"});
  registry.Publish({"leaf", "2.0.0"});
  registry.Publish({"mid", "1.0.0", R"("dependencies": {"leaf": "^1"})"});
  registry.Publish({"top", "1.0.0", R"("dependencies": {"mid": "1", "leaf": "^2"})"});
  WriteFile(world.project() / "package.json",
            R"({"dependencies": {"top": "1"}, "devDependencies": {"leaf": "2"}})");
  REQUIRE(world.Run({"lock"}).status == 0);
  CHECK(world.Run({"why", "leaf"}).out ==
        "leaf@2.0.0 at node_modules/leaf\n"
        "  the project needs 2 (dev)\n"
        "  the project > top@1.0.0 needs ^2\n"
        "leaf@1.0.0 at node_modules/mid/node_modules/leaf\n"
        "  the project > top@1.0.0 > mid@1.0.0 needs ^1\n");
  CHECK(world.Ask({"why", "npm:leaf@1"}).json["copies"].Items().size() == 1);
  CHECK(world.Run({"why", "absent"}).status == 2);
}

TEST_CASE("LocksThoughTheRegistryLacksOneVersionOfAnotherPlatformsPackage") {
  World world;
  world.registry().Publish({"mac", "1.0.0", R"("os": ["darwin"])"});
  world.registry().Publish({"a", "1.0.0", R"("optionalDependencies": {"mac": "1"})"});
  world.registry().Publish({"b", "1.0.0", R"("optionalDependencies": {"mac": "2"})"});
  WriteFile(world.project() / "package.json", R"({"dependencies": {"a": "1", "b": "1"}})");
  CHECK(world.Run({"lock"}).out == "Wrote package-lock.json\n");
}

}  // namespace
}  // namespace tidegate::test
