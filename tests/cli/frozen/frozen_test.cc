#include "cli/python/python_world.h"

namespace tidegate::test {
namespace {

/// What a frozen build prints when it stops, having changed nothing.
std::string FrozenRefusal(const World& world) {
  const Listing before = ListTree(world.project());
  const ProcessOutput build = world.Run({"build", "--frozen", "--tag", "never"});
  INFO(build.err);
  CHECK(build.status == 2);
  CHECK(build.out.empty());
  CHECK(Differences(before, ListTree(world.project())).empty());
  CHECK(world.Run({"image", "inspect", "never"}).status != 0);
  return build.err;
}

TEST_CASE("AFrozenBuildNamesEachMissingPinAndTheCommandThatAddsIt") {
  PythonWorld world;
  world.registry().Publish({"left"});
  world.Publish({"right"});
  world.Write("package.json", R"({"dependencies": {"left": "1"}})");
  CHECK(FrozenRefusal(world) ==
        "error: package.json has no lockfile, and the build is frozen\n"
        "  next: run `tidegate lock` where the project is edited, and commit what it writes\n");
  world.Write("requirements.txt", "right==1.0\n");
  CHECK_CONTAINS(FrozenRefusal(world), "requirements.txt has no hashes and no lockfile");
  REQUIRE(world.Run({"lock"}).status == 0);
  CHECK_CONTAINS(
      FrozenRefusal(world),
      "no tidegate.lock to pin the runtime, and the build is frozen\n  next: run `tidegate build`");

  const std::string image = world.Build();
  // A comment would not survive a rewrite.
  world.Write("tidegate.lock", Slurp(world.project() / "tidegate.lock") + "# ours\r\n");
  const Listing pinned = ListTree(world.project());
  CHECK(world.Build({"--frozen"}) == image);
  CHECK(Differences(pinned, ListTree(world.project())).empty());

  world.Write("tidegate.toml", "runtime.packages = ['jq']");
  CHECK_CONTAINS(FrozenRefusal(world), "does not pin the runtime debian:13 with jq");
  world.Write("tidegate.toml", "runtime.base = 'registry.example/node:24'");
  CHECK_CONTAINS(FrozenRefusal(world), "does not pin the base registry.example/node:24");
  world.Write("tidegate.toml", "compiler = true");
  CHECK_CONTAINS(FrozenRefusal(world), "does not pin the compiler");
  world.Write("tidegate.toml", "");
  world.Write("package.json", R"({"dependencies": {"left": "2"}})");
  CHECK_CONTAINS(FrozenRefusal(world), "tidegate lock");
}

TEST_CASE("AFrozenBuildTakesNoHashOnTheRegistrysWord") {
  PythonWorld world;
  world.registry().Publish({"left"});
  world.Write("package.json", R"({"name": "app", "dependencies": {"left": "1"}})");
  world.Write("yarn.lock", R"(__metadata: {version: 8}
"app@workspace:.": {resolution: "app@workspace:.", dependencies: {left: "npm:1"}}
"left@npm:1": {resolution: "left@npm:1.0.0"}
)");
  const std::string image = world.Build();
  CHECK(world.Build({"--frozen"}) == image);
  const std::string pins = Slurp(world.project() / "tidegate.lock");
  world.Write("tidegate.lock", Cut(pins, "[npm_hashes]").first);
  CHECK_CONTAINS(FrozenRefusal(world), "does not pin the hash of left@1.0.0");
  world.Write("tidegate.lock", pins + fmt::format("'gone@1.0.0' = '{}'\n", IntegrityOf("gone")));
  CHECK_CONTAINS(FrozenRefusal(world), "still pins the hash of gone@1.0.0");
}

TEST_CASE("AFrozenBuildRunsNoUnpinnedBuildTool") {
  PythonWorld world;
  world.Write("requirements.txt", "");
  world.Build();
  world.Publish({"setuptools", "80.0"});
  const std::string hash =
      world.index.Upload({.name = "pure", .files = {{"setup.py", ""}}}, {.is_source = true});
  world.Write("requirements.txt", "pure==1.0 --hash=sha256:" + hash);
  CHECK_CONTAINS(FrozenRefusal(world), "does not pin setuptools@80.0 as a build tool of pure");
}

TEST_CASE("AFrozenBuildTakesNeitherSpecsNorAnUpdate") {
  const World world;
  CHECK_CONTAINS(world.Run({"build", "--frozen", "npm:left"}).err, "specs have no lockfile");
  CHECK_CONTAINS(world.Run({"build", "--frozen", "--update-runtime"}).err, "forbids");
}

}  // namespace
}  // namespace tidegate::test
