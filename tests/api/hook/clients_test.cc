// What the hook says of a command, against what the stock client fetches for it.

#include "api/hook/agent_world.h"
#include "core/text.h"
#include "core/timestamp.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

using Files = std::map<std::string, std::string>;

struct StoppedInstall {
  std::string script;
  /// What the client fetches for it, and for the command that the refusal gives.
  std::string fetched;
  std::string remedy;
  std::string fetched_instead;
  Files files;
};

void CheckStopped(AgentWorld& world, const std::vector<StoppedInstall>& installs,
                  const std::string& preparation = "") {
  const auto prepare = [&](const Files& files) {
    world.Reset();
    for (const auto& [file, text] : files) world.Write(file, text);
    if (!preparation.empty()) world.Shell(preparation);
  };
  for (const StoppedInstall& install : installs) {
    CAPTURE(install.script);
    prepare(install.files);
    const std::string remedy = world.Remedy(install.script);
    CHECK(remedy == install.remedy);
    CHECK(world.Fetched(remedy) == install.fetched_instead);
    prepare(install.files);
    CHECK(world.Fetched(install.script) == install.fetched);
  }
}

/// The hook denies the release, and the client does fetch it.
void CheckDeniedAndFetched(AgentWorld& world, std::string_view script, std::string_view name,
                           char major) {
  const std::string answer = world.Hook(script);
  CAPTURE(script, answer);
  CHECK(answer.starts_with("deny"));
  CHECK(Contains(answer, fmt::format(":{}@{}", name, major)));
  CHECK_CONTAINS(world.Fetched(script), fmt::format("{}-{}", name, major));
}

const Files kEmptyNpmProject = {{"package.json", "{}"}};
constexpr std::string_view kForgetInstalled =
    R"(rm -rf node_modules .venv "$HOME"/* "$HOME"/.[a-z]*)";

std::string PyprojectWith(std::string_view rest) {
  return fmt::format("[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.9'\n{}\n",
                     rest);
}

TEST_CASE("HookJudgesTheReleaseThatNpmTakesAndGivesAPin") {
  if (!AgentWorld::HasClients()) return;
  AgentWorld world;
  if (GENERATE(false, true)) world.UseServer();
  CheckStopped(world, {{"npm i -D bad", "bad-2", "npm i -D bad@1.0.0", "bad-1", kEmptyNpmProject},
                       {"cd . && npm i tool 2>&1", "leaf-2 tool-2",
                        "cd . && npm i tool leaf@1.0.0 2>&1", "leaf-1 tool-2", kEmptyNpmProject},
                       {"npm install",
                        "leaf-2 tool-2",
                        "npm install leaf@1.0.0",
                        "leaf-1 tool-2",
                        {{"package.json", R"({"dependencies": {"tool": "2"}})"}}},
                       {"npx bad", "bad-2", "npx bad@1.0.0", "bad-1"},
                       {"npx tool x", "leaf-2 tool-2",
                        "npx --package=leaf@1.0.0 --package=tool run-tool x", "leaf-1 tool-2"},
                       {"npm i -g tool", "leaf-2 tool-2",
                        "npm i --before=2021-12-31T23:59:59Z -g tool", "leaf-1 tool-2"}});
}

TEST_CASE("HookJudgesTheReleaseThatPnpmYarnAndBunTakeAndGivesAPin") {
  if (!AgentWorld::HasClients()) return;
  AgentWorld world;
  const std::string resolved = "npm pkg set 'resolutions[leaf]=1.0.0' && ";
  CheckStopped(world, {{"pnpm add bad", "bad-2", "pnpm add bad@1.0.0", "bad-1", kEmptyNpmProject},
                       {"pnpm add tool", "leaf-2 tool-2", "pnpm add tool leaf@1.0.0",
                        "leaf-1 tool-2", kEmptyNpmProject},
                       {"pnpm dlx tool", "leaf-2 tool-2",
                        "pnpm dlx --package=leaf@1.0.0 --package=tool run-tool", "leaf-1 tool-2"},
                       {"yarn add tool", "leaf-2 tool-2", resolved + "yarn add tool",
                        "leaf-1 tool-2", kEmptyNpmProject},
                       {"bun add tool", "leaf-2 tool-2", resolved + "bun add tool", "leaf-1 tool-2",
                        kEmptyNpmProject}});
}

TEST_CASE("HookJudgesTheReleaseThatPipAndUvTakeAndGivesAPin") {
  if (!AgentWorld::HasClients()) return;
  AgentWorld world;
  if (GENERATE(false, true)) world.UseServer();
  const Files project = {{"pyproject.toml", PyprojectWith("dependencies = ['tool']")}};
  CheckStopped(
      world,
      {{"pip install -t site bad", "bad-2", "pip install -t site bad==1", "bad-1"},
       {"pip install -t site -r requirements.txt",
        "leaf-2 tool-2",
        "pip install -t site -r requirements.txt leaf==1",
        "leaf-1 tool-2",
        {{"requirements.txt", "tool\n"}}},
       {"uv pip install --target site tool", "leaf-2 tool-2",
        "uv pip install --target site tool leaf==1", "leaf-1 tool-2"},
       {"uvx bad", "bad-2", "uvx bad==1", "bad-1"},
       {"uvx tool", "leaf-2 tool-2", "uvx --with leaf==1 tool", "leaf-1 tool-2"},
       {"uv sync", "leaf-2 tool-2", "uv sync --upgrade-package leaf==1", "leaf-1 tool-2", project},
       {"uv add bad", "bad-2 leaf-2 tool-2", "uv add --upgrade-package leaf==1 bad==1",
        "bad-1 leaf-1 tool-2", project},
       {"uv run s.py",
        "bad-2",
        "uv run --upgrade-package bad==1 s.py",
        "bad-1",
        {{"s.py", "\xEF\xBB\xBF\r\n# /// script\r\n# dependencies = ['bad']\r\n# ///\r\n"}}}});
}

TEST_CASE("HookStopsAReleaseThatIsTooYoungAsSoonAsItIsPublished") {
  AgentWorld world;
  world.SetPolicy("lists.deny", "[]");
  for (const char* script : {"npm i tool", "pnpm add tool", "pip install tool"})
    CHECK(world.Hook(script) == "pass");
  const std::string now = FormatTimestamp(Now());
  world.registry().Publish({"leaf", "3.0.0", "", {}, now});
  world.index.Upload({.name = "leaf", .version = "3"}, {.uploaded = now});
  CHECK(world.Remedy("pnpm add tool") == "pnpm add tool leaf@2.0.0");
  CHECK(world.Remedy("npm i tool") == "npm i tool leaf@2.0.0");
  CHECK(world.Remedy("pip install tool") == "pip install tool leaf==2");
  CHECK(world.Hook("npm i --min-release-age=3 tool") == "pass");
  CHECK(world.Hook("uvx --exclude-newer '3 days' tool") == "pass");
}

TEST_CASE("HookPassesWhatTheMirrorWillHoldBack") {
  if (!AgentWorld::HasClients()) return;
  AgentWorld world;
  world.UseServer();
  world.Write("package.json", "{}");
  const std::string mirror = world.url() + "/npm/";
  CHECK_CONTAINS(world.Hook("npm_config_registry=" + mirror + " true; npm i bad"),
                 "deny npm:bad@2");
  CHECK(world.Hook("npm i bad --registry " + mirror) == "pass");
  world.SetVariable("npm_config_registry", mirror);
  world.SetVariable("PIP_INDEX_URL", world.url() + "/pypi/simple/");
  for (const char* script : {"npm i tool", "pip install -t site tool"}) {
    const std::size_t before = world.registry().server().CountRequests("tool-2");
    CHECK(world.Hook(script) == "pass");
    // The hook fetches what is named, to read it, and the mirror then has that.
    CHECK(world.registry().server().CountRequests("tool-2") > before);
    CHECK(world.Fetched(script) == "leaf-1");
  }
  // These lockfiles now lead to the mirror.
  world.Write("pyproject.toml", PyprojectWith("dependencies = ['tool']"));
  const std::string sync = fmt::format("UV_DEFAULT_INDEX={}/pypi/simple/ uv sync", world.url());
  CHECK(world.Hook(sync) == "pass");
  world.Shell(sync);
  CHECK(world.Hook(sync) == "pass");
  CHECK(world.Hook("npm ci") == "pass");
  CHECK_CONTAINS(world.Hook("npm i bad@2"), "deny npm:bad@2");
  // uv does not read pip's settings, and pip takes the best of all its indexes.
  CHECK_CONTAINS(world.Hook("uvx bad"), "deny pypi:bad@2");
  world.SetVariable("PIP_EXTRA_INDEX_URL", world.index.url());
  CHECK_CONTAINS(world.Hook("pip install bad"), "deny pypi:bad@2");
}

TEST_CASE("HookJudgesTheRestOfALockedProject") {
  if (!AgentWorld::HasClients()) return;
  AgentWorld world;
  const auto [client, scripts] = GENERATE(
      std::pair<std::string, std::string>("npm", "npm add bad@1;npm dedupe;npm prune;npm rm bad"),
      std::pair<std::string, std::string>("pnpm", "pnpm add bad@1;pnpm fetch;pnpm dedupe"));
  world.Write("package.json", "{}");
  world.Shell(client + " add tool");
  for (const std::string_view script : Words(scripts, ";")) {
    world.Shell(kForgetInstalled);
    CheckDeniedAndFetched(world, script, "leaf", '2');
  }
  CHECK(world.Hook(client + " remove tool") == "pass");
  world.Shell(kForgetInstalled);
  CHECK_FALSE(Contains(world.Fetched(world.Remedy(client + " install")), "leaf-2"));
  // The pin now keeps the denied release out, until it is dropped.
  for (const char* rest : {" install", " add tool@1"}) CHECK(world.Hook(client + rest) == "pass");
  CHECK_FALSE(Contains(world.Fetched(client + " add tool@1"), "leaf-2"));
}

TEST_CASE("HookSeesWhenPinsAreDropped") {
  if (!AgentWorld::HasClients()) return;
  AgentWorld world;
  const auto [locking, script] = GENERATE(table<std::string, std::string>(
      {{"npm i --before=2021-06-01 tool", "npm update"},
       {"npm i --before=2021-06-01 tool", "npm update leaf"},
       {"npm i --before=2021-06-01 tool", "npm i --no-package-lock"},
       {"npm i --before=2021-06-01 tool", "rm -f package-lock.json && npm i"},
       {"uv add -P leaf==1 tool", "uv sync -U"},
       {"uv add -P leaf==1 tool", "uv run -P leaf true"}}));
  world.Write("package.json", "{}");
  world.Write("pyproject.toml", PyprojectWith(""));
  world.Shell(locking);
  world.Shell(kForgetInstalled);
  CHECK(world.Hook("npm ci && npm i bad@1 && uv sync && uv add bad==1") == "pass");
  CheckDeniedAndFetched(world, script, "leaf", '2');
}

TEST_CASE("HookJudgesAManifestThatWasEditedSinceItWasLocked") {
  if (!AgentWorld::HasClients()) return;
  AgentWorld world;
  const std::string install = GENERATE("npm i", "pnpm i", "yarn", "bun i", "uv sync");
  CAPTURE(install);
  const auto depend = [&](std::string_view npm, std::string_view python) {
    world.Write("package.json", fmt::format(R"({{"dependencies": {{{}}}}})", npm));
    world.Write("pyproject.toml", PyprojectWith(fmt::format("dependencies = [{}]", python)));
    world.Shell(kForgetInstalled);
  };
  depend(R"("bad": "2")", "'bad==2'");
  world.Shell(install);
  depend(R"("bad": "2", "leaf": "1")", "'bad==2', 'leaf==1'");
  CHECK_CONTAINS(world.Hook(install), ":bad@2");
  depend(R"("tool": "1")", "'tool==1'");
  CHECK_CONTAINS(world.Hook(install), ":leaf@2");
  depend("", "");
  CHECK(world.Hook(install) == "pass");
  depend(R"("bad": "1")", "'bad==1'");
  CHECK(world.Hook(install) == "pass");
  CHECK(world.Fetched(install) == "bad-1");
}

TEST_CASE("HookFollowsWhatMakesAClientTakeAnOlderOrOtherRelease") {
  if (!AgentWorld::HasClients()) return;
  AgentWorld world;
  world.SetPolicy("lists.deny", R"(["npm:leaf@1.0.0", "pypi:leaf==1"])");
  world.registry().Tag("leaf", "old", "1.0.0");
  const Files constraints = {{"c.txt", "leaf<2\n"}};
  const auto [script, files] = GENERATE_COPY(table<std::string, Files>({
      {"npm i tool", {{"package.json", R"({"overrides": {"leaf": "1.0.0"}})"}}},
      {"pnpm add tool", {{"package.json", R"({"pnpm": {"overrides": {"tool>leaf": "1"}}})"}}},
      {"npm i leaf", {{"package.json", R"({"dependencies": {"leaf": "^1"}})"}}},
      {"npm i tool --before 2021-06-01", kEmptyNpmProject},
      {"npm i tool --tag old", kEmptyNpmProject},
      {"npm_config_tag=old npm i tool", kEmptyNpmProject},
      {"npm i tool",
       {{"package.json", "{}"}, {".npmrc", "; a comment\r\nbefore = 2021-06-01\r\n"}}},
      {"pnpm install",
       {{"package.json", R"({"dependencies": {"leaf": ">=1"}})"},
        {".npmrc", "resolution-mode=lowest-direct"}}},
      {"pip install -t site -c c.txt tool", constraints},
      {"PIP_CONSTRAINT=c.txt pip install -t site tool", constraints},
      {"echo 'leaf<2' > c.txt && UV_CONSTRAINT=c.txt uv pip install --target site tool", {}},
      {"pip install -t site --uploaded-prior-to 2021-06-01 tool", {}},
      {"uv pip install --target site --resolution lowest tool", {}},
      {"uvx --exclude-newer 2021-01-01 tool", {}},
      {"uv pip install --target site tool",
       {{"pyproject.toml", "[tool.uv]\noverride-dependencies = ['leaf==1']\n"}}},
      {"uv sync",
       {{"pyproject.toml",
         PyprojectWith("dependencies = ['tool']\noptional-dependencies.x = ['leaf<2']")}}},
      {"uv pip install --target site -r pyproject.toml --extra x",
       {{"pyproject.toml", PyprojectWith("optional-dependencies.x = ['leaf==1']")}}},
  }));
  CHECK(world.Hook("npm i tool && pip install tool") == "pass");
  for (const auto& [file, text] : files) world.Write(file, text);
  CheckDeniedAndFetched(world, script, "leaf", '1');
}

TEST_CASE("HookFollowsPrereleasesWhereTheClientDoes") {
  if (!AgentWorld::HasClients()) return;
  AgentWorld world;
  world.index.Upload({.name = "leaf", .version = "3rc1"});
  world.SetPolicy("lists.deny", R"(["pypi:leaf==3rc1"])");
  CHECK(world.Hook("pip install leaf") == "pass");
  for (const std::string script :
       {"pip install -t site --pre leaf", "pip install -t site 'leaf>=1a1'",
        "uv pip install --target site --prerelease allow tool"}) {
    CAPTURE(script);
    world.Reset();
    CHECK_CONTAINS(world.Hook(script), "deny pypi:leaf@3rc1");
    world.Shell(script);
    CHECK(Exists(world.project() / "site/leaf-3rc1.dist-info"));
  }
  world.SetPolicy("lists.deny", R"(["pypi:leaf==2"])");
  CheckDeniedAndFetched(world, "uv pip install --target other 'leaf>=1a1'", "leaf", '2');
}

TEST_CASE("HookLeavesAloneWhatAnEnvironmentAlreadyHas") {
  if (!AgentWorld::HasClients()) return;
  AgentWorld world;
  world.Shell("uv venv && uv pip install leaf==1");
  CHECK(world.Hook("uv pip install tool") == "pass");
  CHECK(world.Hook("pip --python .venv install -U tool") == "pass");
  CHECK(world.Fetched("pip --python .venv install -U tool") == "tool-2");
  CHECK_CONTAINS(world.Hook("rm -r .venv && uv venv && uv pip install tool"), "deny pypi:leaf@2");
  CHECK_CONTAINS(world.Hook(". .venv/bin/activate; uv pip uninstall leaf; uv pip install tool"),
                 "deny pypi:leaf@2");
  CheckDeniedAndFetched(world, "uv pip install -U tool", "leaf", '2');
}

TEST_CASE("HookJudgesWhatYarnBerryInstallsForOneWorkspace") {
  if (!AgentWorld::HasClients()) return;
  AgentWorld world;
  std::filesystem::create_symlink(World::Clients() / "bin/berry", world.scratch("bin/yarn"));
  for (const char* name : {"YARN_REGISTRY", "YARN_DISABLE_SELF_UPDATE_CHECK"})
    world.SetVariable(name, "");
  world.Write(".yarnrc.yml", fmt::format("npmRegistryServer: {}\nunsafeHttpWhitelist: [127.0.0.1]\n"
                                         "enableTelemetry: false\nnodeLinker: node-modules\n",
                                         world.registry().url()));
  world.Write("package.json", R"({"dependencies": {"tool": "2"}})");
  world.Write("yarn.lock", "");
  CheckDeniedAndFetched(world, "yarn workspaces focus", "leaf", '2');
  world.Shell("yarn");
  world.Shell(world.Remedy("yarn install --immutable"));
  CHECK_CONTAINS(Slurp(world.project() / "node_modules/leaf/package.json"), "1.0.0");
  CHECK(world.Hook("yarn install --immutable") == "pass");
}

}  // namespace
}  // namespace tidegate::test
