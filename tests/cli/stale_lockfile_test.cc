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

}  // namespace
}  // namespace tidegate::test
