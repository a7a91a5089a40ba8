#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

/// Has stock npm lock and install the project, and compares its tree with the image's.
void CheckEqualsNpm(World& world, const std::vector<std::string>& options = {}) {
  const Path copy = world.scratch("with-npm");
  std::filesystem::remove_all(copy);
  std::filesystem::copy(world.project(), copy, std::filesystem::copy_options::recursive);
  const Listing sources = ListTree(copy);
  std::vector<std::string> arguments = options;
  arguments.insert(arguments.begin(), "ci");
  world.RunNpm(copy, arguments);

  arguments.front() = "--scripts=skip";
  Listing expected = ListTree(copy);
  Listing actual = ListTree(world.Unpack(world.Build(arguments)));
  for (Listing* listing : {&expected, &actual}) {
    std::erase_if(*listing, [&](const auto& entry) { return sources.contains(entry.first); });
  }
  expected.erase("node_modules/.package-lock.json");
  CHECK(expected.size() > 3);
  INFO(Differences(expected, actual));
  CHECK((expected == actual));
}

void Lock(World& world, const std::string& manifest, const std::string& version = "3") {
  WriteFile(world.project() / "package.json", manifest);
  world.RunNpm(world.project(),
               {"install", "--package-lock-only", "--lockfile-version=" + version});
}

TEST_CASE("TreeEqualsNpmsForOddArchivesAndBins") {
  World world;
  const Member script{"cli.js", "#!/usr/bin/env node\r\nconsole.log(1)\r\n"};
  NpmRegistry& registry = world.registry();
  registry.Publish({"@scope/tool", "1.0.0", R"("bin": "./cli.js")", {script}});
  registry.Publish({"rival_b", "1.0.0", R"("bin": {"same": "cli.js"})", {script}});
  registry.Publish({"rival-a", "1.0.0", R"("bin": {"same": "cli.js", "gone": "no.js"})", {script}});
  registry.Publish({"sly", "1.0.0", R"("bin": {"../../up": "../../cli.js"})", {script}});
  const NpmPackage odd{"odd"};
  registry.Publish(odd, Gzip(MakeArchive({
                            {"root-level-file", "vanishes"},
                            {"any-name/package.json", R"({"name": "odd", "version": "1.0.0"})"},
                            {"other-root/merged.js", "1", 0600},
                            {"./dot/kept.js", "2", 0750},
                            {"any-name/twice.js", "first"},
                            {"any-name/./twice.js", "second"},
                            {"any-name/empty", "", 0666, Member::Kind::kDirectory},
                            {"any-name/link", "merged.js", 0777, Member::Kind::kSymlink},
                            {"any-name/.gitignore", "renamed"},
                            {"any-name/lib/.npmignore", "wins"},
                            {"any-name/lib/.gitignore", "loses"},
                        })));
  Lock(world, R"({"dependencies": {"@scope/tool": "1", "rival_b": "1", "rival-a": "1", "sly": "1",
                                   "odd": "1"}})");
  CheckEqualsNpm(world);
}

TEST_CASE("TreeEqualsNpmsForAliasesBundlesPlatformsAndGroups") {
  World world;
  NpmRegistry& registry = world.registry();
  registry.Publish({"shared", "1.0.0", R"("bin": {"shared": "a.js"})", {{"a.js"}}});
  registry.Publish({"shared", "2.0.0"});
  registry.Publish({"nests", "1.0.0", R"("dependencies": {"shared": "1"})"});
  registry.Publish({"bundler",
                    "1.0.0",
                    R"("dependencies": {"inner": "1"}, "bundleDependencies": ["inner"])",
                    {{"node_modules/inner/package.json",
                      R"({"name": "inner", "version": "1.0.0", "bin": {"inner": "a.js"}})"},
                     {"node_modules/inner/a.js"}}});
  registry.Publish({"mac-helper"});
  registry.Publish(
      {"mac-only", "1.0.0", R"("os": ["darwin"], "dependencies": {"mac-helper": "1"})"});
  registry.Publish({"needs-mac", "1.0.0", R"("dependencies": {"mac-only": "1"})"});
  registry.Publish({"not-arm", "1.0.0", R"("cpu": ["!arm64"])"});
  registry.Publish({"future", "1.0.0", R"("engines": {"node": ">=999"})"});
  registry.Publish({"peer"});
  registry.Publish({"tester", "1.0.0", R"("peerDependencies": {"peer": "1"})"});
  Lock(world, R"({
    "dependencies": {"shared": "2", "old": "npm:shared@1", "nests": "1", "bundler": "1"},
    "optionalDependencies": {"needs-mac": "1", "not-arm": "1", "future": "1"},
    "devDependencies": {"tester": "1"}})",
       GENERATE("2", "3"));
  CheckEqualsNpm(world);
  CheckEqualsNpm(world, {"--omit=dev"});
  CheckEqualsNpm(world, {"--omit=optional", "--omit=peer"});
  CHECK(registry.server().CountRequests("mac-only-1.0.0.tgz") == 0);
}

TEST_CASE("TreeEqualsNpmsForWorkspaces") {
  World world;
  world.registry().Publish({"shared", "1.0.0"});
  world.registry().Publish({"shared", "2.0.0"});
  WriteFile(world.project() / "packages/lib/cli.js", "#!/usr/bin/env node\n");
  WriteFile(world.project() / "packages/lib/package.json",
            R"({"name": "@my/lib", "version": "1.0.0", "bin": {"lib": "cli.js"},
                "scripts": {"postinstall": "exit 1"}, "dependencies": {"shared": "1"}})");
  WriteFile(
      world.project() / "packages/app/package.json",
      R"({"name": "app", "dependencies": {"@my/lib": "*", "base": "npm:stand-in@1", "plugin": "1"}})");
  world.registry().Publish({"base"});
  world.registry().Publish({"stand-in"});
  world.registry().Publish({"plugin", "1.0.0", R"("peerDependencies": {"base": "1"})"});
  Lock(world, R"({"workspaces": ["packages/*"], "dependencies": {"shared": "2"}})");
  CheckEqualsNpm(world);
  // Neither a member's source nor its scripts take part.
  CHECK_FALSE(Exists(world.Unpack(world.Build()) / "packages/lib/package.json"));
}

}  // namespace
}  // namespace tidegate::test
