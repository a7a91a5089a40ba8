#include "core/text.h"
#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

TEST_CASE("LockfileThatLacksOrDowngradesADependencyIsRefused") {
  World world;
  NpmRegistry& registry = world.registry();
  registry.Publish({"a", "1.0.0", R"("dependencies": {"b": "^2", "c": "1"})"});
  registry.Publish({"b"});
  // The lockfile's own account of what a needs is not believed.
  world.WriteLock({{"", R"("dependencies": {"a": "1", "d": "1"})"},
                   {"node_modules/a", registry.EntryFor("a") + R"(, "dependencies": {"b": "1"})"},
                   {"node_modules/b", registry.EntryFor("b")}});
  const Reply reply = world.Ask({"build"});
  CHECK(reply.status == 2);
  CHECK(reply.json["error"]["message"].Text() ==
        "the lockfile is out of date: package.json needs d@1, but the lockfile has none; a@1.0.0 "
        "needs b@^2, but the lockfile has 1.0.0; a@1.0.0 needs c@1, but the lockfile has none");
}

TEST_CASE("ManifestOutranksTheLockfilesGroupsAndLeftovers") {
  World world;
  for (const char* name : {"moved", "removed"}) world.registry().Publish({name});
  world.WriteLock({{"", R"("devDependencies": {"moved": "1"}, "dependencies": {"removed": "1"})"},
                   {"node_modules/moved", world.registry().EntryFor("moved") + R"(, "dev": true)"},
                   {"node_modules/removed", world.registry().EntryFor("removed")}});
  WriteFile(world.project() / "package.json", R"({"dependencies": {"moved": "1"}})");
  const Path modules = world.Unpack(world.Build({"--omit=dev"})) / "node_modules";
  CHECK(Must(ListDirectory(modules)) == std::vector{modules / "moved"});
}

TEST_CASE("LinkCannotSwapOnePackageForAnother") {
  World world;
  world.registry().Publish({"other"});
  world.WriteLock({{"node_modules/a", R"("link": true, "resolved": "node_modules/other")"},
                   {"node_modules/other", world.registry().EntryFor("other")}});
  CHECK(world.Ask({"build"}).RulesOf("other") == "source:deny");
}

TEST_CASE("FolderThatTheLockfileInventsCannotAskForAnAlias") {
  World world;
  world.registry().Publish({"a", "1.0.0", R"("dependencies": {"b": "1"})"});
  world.registry().Publish({"other"});
  const std::string alias = R"("dependencies": {"b": "npm:other@1"})";
  const auto lock = [&](const char* root) {
    world.WriteLock(
        {{"", root},
         {"folder", alias},
         {"node_modules/a", world.registry().EntryFor("a")},
         {"node_modules/b", world.registry().EntryFor("other") + R"(, "name": "other")"}});
    return world.Ask({"vet"});
  };
  const char* needs_a = R"("dependencies": {"a": "1"})";
  CHECK_CONTAINS(lock(needs_a).text, "it installs other as b for the folder folder, where no");
  WriteFile(world.project() / "folder/package.json", "{" + alias + "}");
  CHECK(lock(needs_a).status == 0);
  CHECK(lock(R"("dependencies": {"a": "1", "b": "1"})").RulesOf("other") == "source:deny");
}

TEST_CASE("LinkIntoAPackageMeetsNoDependency") {
  World world;
  world.registry().Publish({"other"});
  for (const std::string target : {"node_modules/other/lib", "node_modules/other/node_modules/x"}) {
    world.WriteLock(
        {{"node_modules/a", R"("link": true, "resolved": ")" + target + '"'},
         {"node_modules/other", world.registry().EntryFor("other")},
         {"node_modules/other/node_modules/x", R"("version": "1.0.0", "inBundle": true)"}});
    CHECK_CONTAINS(world.Ask({"vet"}).text, "needs a@*, but the lockfile has none");
  }
}

/// Locks the project, and checks that `manifest` then stops a build until it is locked again.
void CheckNeedsLocking(const World& world, const char* manifest, std::string_view complaint) {
  REQUIRE(world.Ask({"lock"}).status == 0);
  WriteFile(world.project() / "package.json", manifest);
  const Reply reply = world.Ask({"build"});
  CHECK(reply.status == 2);
  CHECK_CONTAINS(reply.text, complaint);
  CHECK(world.Ask({"lock"}).status == 0);
  CHECK(world.Ask({"build"}).status == 0);
}

TEST_CASE("PackageLockFromBeforeAnOverrideIsRefused") {
  World world;
  world.registry().Publish({"a", "1.0.0", R"("dependencies": {"b": "1"})"});
  for (const char* version : {"1.0.0", "2.0.0", "3.0.0"}) world.registry().Publish({"b", version});
  WriteFile(world.project() / "package.json", R"({"dependencies": {"a": "1"}})");
  CheckNeedsLocking(world, R"({"dependencies": {"a": "1"}, "overrides": {"b@<2": "2"}})",
                    "package.json overrides b with 2, but the lockfile has 1.0.0");
  CheckNeedsLocking(world, R"({"dependencies": {"a": "1"}, "overrides": {"b": "3"}})",
                    "package.json overrides b with 3, but the lockfile has 2.0.0");
}

TEST_CASE("PackageLockFromBeforeAMemberIsRefused") {
  World world;
  for (const char* folder : {"apps/a", "libs/b"}) {
    WriteFile(world.project() / folder / "package.json", "{}");
  }
  WriteFile(world.project() / "package.json", R"({"workspaces": ["apps/*"]})");
  CheckNeedsLocking(world, R"({"workspaces": ["{apps,libs}/*"]})",
                    "the lockfile lacks the workspace member libs/b");
}

TEST_CASE("LinkThatTheManifestNoLongerAsksForIsRefused") {
  World world;
  world.registry().Publish({"a", "2.0.0"});
  for (const char* folder : {"old", "new"}) {
    WriteFile(world.project() / folder / "package.json", R"({"name": "a", "version": "1.0.0"})");
  }
  WriteFile(world.project() / "package.json", R"({"dependencies": {"a": "file:old"}})");
  CheckNeedsLocking(world, R"({"dependencies": {"a": "file:./new/"}})", "links it to old");
  CheckNeedsLocking(world, R"({"dependencies": {"a": "2"}})", "links it to new");
}

TEST_CASE("UpdatingANameThatTheProjectLacksSaysSo") {
  World world;
  world.Depend({{"a"}});
  CHECK_CONTAINS(world.Ask({"lock", "--update", "b"}).text, "does not hold b");
  CHECK_FALSE(Contains(world.Ask({"lock", "--update", "a"}).text, "does not hold"));
}

TEST_CASE("NameThatOnlyScopesAnOverrideIsStillHeldToTheManifest") {
  World world;
  for (const char* version : {"1.0.0", "2.0.0"}) world.registry().Publish({"a", version});
  WriteFile(world.project() / "package.json", R"({"dependencies": {"a": "1"}})");
  CheckNeedsLocking(
      world, R"({"dependencies": {"a": "2"}, "overrides": {"a": {"b": "1"}, "c": {"a": "1"}}})",
      "package.json needs a@2, but the lockfile has 1.0.0");
}

}  // namespace
}  // namespace tidegate::test
