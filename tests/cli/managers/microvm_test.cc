// The real package managers, served from loopback, run a project's commands.

#include "cli/python/python_world.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

/// Publishes the files that the pinned client in `folder` needs to run, and gives its version.
std::string PublishClient(World& world, const std::string& folder, const std::string& command,
                          const std::vector<std::string>& paths) {
  const Path installed = World::Clients() / "node_modules" / folder;
  const JsonDocument manifest = Must(JsonDocument::Parse(Slurp(installed / "package.json")));
  NpmPackage package{manifest["name"].Text(), manifest["version"].Text(),
                     fmt::format(R"("bin": {{"{}": "{}"}})", command, paths.front())};
  for (const std::string& path : paths) package.files.push_back({path, Slurp(installed / path)});
  world.registry().Publish(package);
  return package.version;
}

/// The root and its member each depend on another version of one command.
void WriteTwoVersionWorkspace(PythonWorld& world, const std::string& manager) {
  for (const std::string version : {"1.0.0", "2.0.0"}) {
    world.registry().Publish(
        {"greet",
         version,
         R"("bin": {"greet": "greet.js"})",
         {{"greet.js", "#!/usr/bin/env node\nconsole.log('greet " + version + "')"}}});
  }
  world.Write("package.json", fmt::format(R"({{"name": "app", "packageManager": "{}",
    "workspaces": ["member"], "dependencies": {{"greet": "2.0.0"}}}})",
                                          manager));
  world.Write(
      "member/package.json",
      R"({"name": "member", "scripts": {"test": "greet"}, "dependencies": {"greet": "1.0.0"}})");
}

/// The seed's lock has no such table, and would keep its image as it is.
void LetLockPinManagers(PythonWorld& world) {
  world.Write("tidegate.lock", Slurp(world.project() / "tidegate.lock") + "\n[package_managers]\n");
}

std::vector<std::string> ClientOptions(const World& world) {
  return {"HOME=" + world.scratch("client").string(), "YARN_ENABLE_TELEMETRY=0",
          "YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1", "npm_config_update_notifier=false"};
}

TEST_CASE("BerryAndUvRunCommandsAndInstallNothing") {
  if (!World::CanBootVms()) return;
  PythonWorld world(World::Runtime::kReal);
  LetLockPinManagers(world);
  WriteTwoVersionWorkspace(world, "yarn@" + PublishClient(world, "berry", "yarn", {"bin/yarn.js"}));
  world.Write("package.json",
              ReplaceAll(Slurp(world.project() / "package.json"), R"("greet": "2.0.0")",
                         R"("greet": "patch:greet@npm%3A2.0.0#~/a.patch")"));
  world.Write("a.patch",
              "diff --git a/greet.js b/greet.js\n--- a/greet.js\n+++ b/greet.js\n@@ -1,2 +1,3 @@\n"
              " #!/usr/bin/env node\n+process.stdout.write('patched ');\n console.log('greet "
              "2.0.0')\n\\ No newline at end of file\n");
  world.Write("yarn.lock", "");
  world.Write(".yarnrc.yml", "npmRegistryServer: " + world.registry().url() + "\n");
  REQUIRE(RunTool((World::Clients() / "bin/berry").string(), {"install", "--mode=update-lockfile"},
                  world.project(), ClientOptions(world))
              .status == 0);
  world.Write(".yarnrc.yml", "nodeLinker: pnp\nyarnPath: absent.cjs\n");

  world.Publish(
      {.name = "uv",
       .version = "0.13.0",
       .files = {{"uv-0.13.0.data/scripts/uv", Slurp(World::Clients() / "bin/uv"), 0755}}});
  world.Publish({"left"});
  world.Write(
      "pyproject.toml",
      "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3'\ndependencies = ['left']\n");
  REQUIRE(RunTool((World::Clients() / "bin/uv").string(),
                  {"lock", "--default-index", world.index.url()}, world.project(),
                  ClientOptions(world))
              .status == 0);

  const ProcessOutput output = world.Run(
      {"run", ".", "--patch", world.scratch("patch"), "--", "sh", "-ec",
       "yarn greet; cd member; yarn test; uv run python -c 'import left; print(left.__file__)'"});
  INFO(output.err);
  CHECK(output.out ==
        "patched greet 2.0.0\ngreet 1.0.0\n/opt/venv/lib/python3.13/site-packages/left.py\n");
  CHECK(Slurp(world.scratch("patch")).empty());
}

TEST_CASE("PnpmNeitherInstallsNorSwitchesVersionBeforeAScript") {
  if (!World::CanBootVms()) return;
  PythonWorld world(World::Runtime::kReal);
  LetLockPinManagers(world);
  const std::string version =
      PublishClient(world, "pnpm", "pnpm", {"bin/pnpm.cjs", "dist/pnpm.cjs"});
  WriteTwoVersionWorkspace(world, "pnpm@" + version);
  world.Write("pnpm-workspace.yaml", "packages: [member]\nverifyDepsBeforeRun: install\n");
  REQUIRE(RunTool((World::Clients() / "bin/pnpm").string(),
                  {"install", "--lockfile-only", "--registry", world.registry().url()},
                  world.project(), ClientOptions(world))
              .status == 0);
  // The registry lacks this version, so the other stands in for it.
  WriteTwoVersionWorkspace(world, "pnpm@10.0.0");

  const ProcessOutput output = world.Run({"run", ".", "--", "pnpm", "-r", "test"});
  INFO(output.out + output.err);
  CHECK(output.status == 0);
  CHECK(Contains(output.out, "greet 1.0.0\n"));
}

}  // namespace
}  // namespace tidegate::test
