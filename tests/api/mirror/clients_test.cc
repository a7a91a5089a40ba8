// Stock package managers, which scripts/test installs, against the mirror.

#include "api/mirror/mirror_world.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

using Arguments = std::vector<std::string>;

bool HasClients() {
  return Needs(Exists(World::Clients() / "installed"), "the clients that scripts/test installs");
}

/// With empty caches, so that it has to ask the mirror. All that it prints is in `out`.
ProcessOutput RunClient(const MirrorWorld& world, const std::string& client, Arguments arguments) {
  const Path home = world.scratch("client");
  for (const Path& folder : {home, world.project() / "node_modules", world.project() / ".yarn",
                             world.project() / "site"}) {
    std::filesystem::remove_all(folder);
  }
  const std::string registry = world.url() + "/npm/";
  const std::string index = world.url() + "/pypi/simple/";
  WriteFile(home / ".npmrc", fmt::format("registry={}\nupdate-notifier=false\n", registry));
  Arguments environment = {"PATH=" + GetEnv("PATH").value_or(""),
                           "HOME=" + home.string(),
                           "DO_NOT_TRACK=1",
                           "PIP_INDEX_URL=" + index,
                           "PIP_CONFIG_FILE=/dev/null",
                           "PIP_DISABLE_PIP_VERSION_CHECK=1",
                           "UV_DEFAULT_INDEX=" + index,
                           "UV_NO_CONFIG=1",
                           "UV_NO_WRAP=1",
                           "UV_PYTHON=" + (World::Clients() / "venv/bin/python").string(),
                           "npm_config_registry=" + registry};
  if (client == "yarn") {
    environment.insert(environment.end(),
                       {"YARN_REGISTRY=" + registry, "YARN_DISABLE_SELF_UPDATE_CHECK=true",
                        "YARN_CACHE_FOLDER=" + (home / "cache").string()});
  } else if (client == "berry") {
    environment.insert(
        environment.end(),
        {"YARN_NPM_REGISTRY_SERVER=" + registry, "YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1",
         "YARN_ENABLE_TELEMETRY=0", "YARN_NODE_LINKER=node-modules"});
  }
  ProcessOutput output = Must(RunProcess(
      {World::Clients() / "bin" / client, std::move(arguments), environment, world.project()}, "",
      240));
  // A reason that travels in a URL has no spaces.
  output.out = ReplaceAll(output.out + output.err, "_", " ");
  return output;
}

void CheckFailsSaying(const ProcessOutput& output, std::string_view reason) {
  CHECK(output.status != 0);
  CHECK_CONTAINS(output.out, reason);
}

void CheckNodeClient(const std::string& client, const Arguments& from_lockfile,
                     bool explains_a_pin) {
  if (!HasClients()) return;
  MirrorWorld world;
  world.registry().Publish({"@qzx/inner", "1.0.0"});
  world.registry().Publish({"@qzx/inner", "1.1.0"});
  world.registry().Publish({"express", "1.0.0", Needing("@qzx/inner")});
  world.registry().Publish({"express", "1.1.0"});
  world.SetPolicy("lists.deny", R"(["npm:express@1.1.0", "npm:banned"])");
  world.Start();
  WriteFile(world.project() / "package.json", "{}");
  if (client == "berry") WriteFile(world.project() / "yarn.lock", "");

  CheckFailsSaying(RunClient(world, client, {"add", "banned"}),
                   "tidegate refuses npm:banned (denylist)");
  CheckFailsSaying(RunClient(world, client, {"add", "express@1.1.0"}),
                   explains_a_pin ? "tidegate refuses npm:express@1.1.0 (denylist)" : "1.1.0");

  const ProcessOutput added = RunClient(world, client, {"add", "express"});
  INFO(added.out);
  REQUIRE(added.status == 0);
  CHECK_CONTAINS(Must(ReadFile(world.project() / "node_modules/express/package.json", 1000)),
                 "1.0.0");
  CHECK(world.Requests("inner-1.1.0.tgz") == 1);

  world.Deny("npm:@qzx/inner@1.1.0");
  CheckFailsSaying(RunClient(world, client, from_lockfile),
                   "inner@1.1.0 (denylist): the policy denies");
}

TEST_CASE("MirrorServesNpm") {
  CheckNodeClient("npm", {"ci"}, true);
}

TEST_CASE("MirrorServesPnpm") {
  CheckNodeClient("pnpm", {"install", "--frozen-lockfile"}, true);
}

TEST_CASE("MirrorServesYarnClassic") {
  CheckNodeClient("yarn", {"install", "--frozen-lockfile"}, true);
}

TEST_CASE("MirrorServesYarnBerry") {
  CheckNodeClient("berry", {"install", "--immutable"}, false);
}

TEST_CASE("MirrorServesBun") {
  CheckNodeClient("bun", {"install", "--frozen-lockfile"}, false);
}

void CheckPythonClient(const std::string& client, const Arguments& install) {
  if (!HasClients()) return;
  MirrorWorld world;
  world.index.Upload({.name = "qzx-snake", .version = "0.9"});
  const std::string hash = world.index.Upload({.name = "qzx-snake"});
  world.index.Upload({.name = "requests", .requirements = {"qzx-snake"}});
  world.index.Upload({.name = "requests", .version = "2.0"});
  world.SetPolicy("lists.deny", R"(["pypi:requests==2.0", "pypi:banned"])");
  world.Start();
  const auto run = [&](const Arguments& more) {
    Arguments arguments = install;
    arguments.insert(arguments.end(), more.begin(), more.end());
    return RunClient(world, client, arguments);
  };

  CheckFailsSaying(run({"banned"}), "tidegate refuses pypi:banned (denylist)");
  CheckFailsSaying(run({"requests==2.0"}), "tidegate refuses pypi:requests@2.0 (denylist)");

  const ProcessOutput added = run({"requests"});
  INFO(added.out);
  REQUIRE(added.status == 0);
  CHECK(Exists(world.project() / "site/requests-1.0.dist-info"));
  CHECK(Exists(world.project() / "site/qzx_snake-1.0.dist-info"));

  world.Deny("pypi:qzx-snake==1.0");
  const std::string reason = "tidegate refuses pypi:qzx-snake@1.0 (denylist)";
  WriteFile(world.project() / "pins.txt", "qzx-snake==1.0 --hash=sha256:" + hash);
  CheckFailsSaying(run({"-r", "pins.txt"}), reason);
  WriteFile(world.project() / "urls.txt",
            "qzx-snake @ " + world.url() + "/pypi/files/qzx-snake/qzx_snake-1.0-py3-none-any.whl");
  CheckFailsSaying(run({"-r", "urls.txt"}), reason);
}

TEST_CASE("MirrorServesPip") {
  CheckPythonClient("pip", {"install", "--target", "site"});
}

TEST_CASE("MirrorServesUv") {
  CheckPythonClient("uv", {"pip", "install", "--target", "site"});
}

}  // namespace
}  // namespace tidegate::test
