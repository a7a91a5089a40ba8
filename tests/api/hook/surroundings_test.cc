// What an install takes from the files and variables around it, and from the commands before it.

#include "api/hook/agent_world.h"
#include "core/text.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

void CheckEachAnswer(const AgentWorld& world, std::string_view part,
                     std::initializer_list<std::string_view> scripts) {
  for (const std::string_view script : scripts) {
    const std::string answer = world.Hook(script);
    CAPTURE(script, answer);
    CHECK((part == "pass" ? answer == part : Contains(answer, part)));
  }
}

constexpr std::string_view kOtherRegistry = "other.example/, which is not the approved registry";

TEST_CASE("HookRefusesARegistryThatAFileOrVariableNames") {
  AgentWorld world;
  if (GENERATE(false, true)) world.UseServer();
  for (const char* name :
       {"npm_config_registry", "YARN_REGISTRY", "PIP_INDEX_URL", "UV_DEFAULT_INDEX"})
    world.SetVariable(name, "");
  const std::string url = "https://me:secret@other.example/";
  for (const auto& [file, text, script] : std::vector<std::array<std::string, 3>>{
           {".npmrc", "\xEF\xBB\xBFregistry = \"{}\"\r\n", "npm i bad@1"},
           {"../user/.npmrc", "registry={}", "npx bad@1"},
           {".npmrc", "@corp:registry={}", "pnpm add @corp/a"},
           {".yarnrc", "registry \"{}\"", "yarn add bad@1"},
           {".yarnrc.yml", "npmRegistryServer: {}", "yarn add bad@1"},
           {"pnpm-workspace.yaml", "registry: {}", "pnpm add bad@1"},
           {"bunfig.toml", "[install]\nregistry = {{ url = '{}' }}", "bun add bad@1"},
           {"../user/.config/pip/pip.conf", "[install]\nextra_index_url =\n  {}",
            "pip install bad==1"},
           {"../user/.config/uv/uv.toml", "[[index]]\nurl = '{}'", "uvx bad==1"},
           {"pyproject.toml", "[tool.uv.pip]\nindex-url = '{}'", "uv pip install bad==1"}}) {
    world.Reset();
    world.Write("package.json", "{}");
    world.Write(file, fmt::format(fmt::runtime(text), url));
    const std::string answer = world.Hook(script);
    CAPTURE(file);
    CHECK_CONTAINS(answer, kOtherRegistry);
    CHECK_CONTAINS(answer, Path(file).filename().string());
    CHECK_FALSE(Contains(answer, "secret"));
  }
  CHECK(world.registry().server().CountRequests("corp") == 0);

  world.Reset();
  CheckEachAnswer(world, kOtherRegistry,
                  {"echo registry=https://other.example/ >> .npmrc && npm i bad@1",
                   "cat > ~/.npmrc <<EOF\nregistry=https://other.example/\nEOF\nnpx bad@1"});
  CheckEachAnswer(
      world, "it may change .npmrc before it installs",
      {"cp ci/npmrc .npmrc; npm i bad@1", "echo registry=$R | tee -a .npmrc; npx bad@1"});
  world.SetVariable("PIP_INDEX_URL", url);
  CHECK_CONTAINS(world.Hook("pip install bad==1"), "remove it from $PIP_INDEX_URL");
}

TEST_CASE("HookIgnoresSettingsThatHaveNoPartInAnInstall") {
  AgentWorld world;
  world.Write("package.json", "{}");
  world.Write(".npmrc",
              "@corp:registry=https://other.example/\n# registry=https://other.example/\n");
  world.Write("../wheels/other-1.0-py3-none-any.whl", "");
  world.SetVariable("PIP_FIND_LINKS", world.scratch("wheels"));
  CheckEachAnswer(
      world, "pass",
      {"npm i bad@1", "echo fund=false >> .npmrc && npm i bad@1", "pip install bad==1"});
  world.Write("../wheels/leaf-9.0-py3-none-any.whl", "");
  CHECK_CONTAINS(world.Hook("pip install tool"), "wheels, which is not the approved registry");
}

TEST_CASE("HookRefusesAnInstallAfterACommandThatMayChangeTheProject") {
  AgentWorld world;
  world.Depend({{"express"}});
  world.Write("requirements.txt", "bad==1\n");
  CheckEachAnswer(
      world, "run the install as a command of its own",
      {"git pull && npm ci", "git -C . checkout main; npm i express",
       "git stash pop && pip install -r requirements.txt", "tar xzf app.tgz && npm ci",
       "cp -r template/. . && npm ci", "npx ncu -u && npm install",
       "npm create vite@latest app -- --template react-ts && cd app && npm install",
       "npm create vite . && npm install", "git clone x app && cd app && npm i express",
       R"sh(node -e "fs.writeFileSync('package.json', x)" && npm install)sh",
       "uv pip compile a.in -o requirements.txt && uv pip sync requirements.txt",
       "test -f a || echo leaf==1 > requirements.txt; pip install -r requirements.txt"});
  CheckEachAnswer(world, "deny pypi:leaf@2",
                  {"echo leaf >> requirements.txt && pip install -r requirements.txt",
                   "for p in bad==1 leaf; do pip install $p; done"});
}

TEST_CASE("HookPassesEverydayCommands") {
  AgentWorld world;
  world.Depend({{"express"}});
  world.index.Upload({.name = "setuptools", .version = "80"});
  world.Write("requirements.txt", "bad==1\n");
  world.Write("py/pyproject.toml",
              "[project]\nname = 'app'\nversion = '1'\nrequires-python = "
              "'>=3.9,<3.11'\ndependencies = ['bad<2']\n");
  world.Write("pinned/pyproject.toml",
              "[project]\nname = 'app'\nversion = '1'\n[tool.uv]\npackage = false\n");
  world.Write("pinned/.python-version", "3.12\n");
  CheckEachAnswer(
      world, "pass",
      {"npm ci --no-audit --no-fund --prefer-offline --loglevel=error && npm test",
       "git checkout -b fix && npm i express && git add package.json package-lock.json",
       "cat package.json; cp package.json /tmp/a.json; npm install",
       "rm -rf node_modules package-lock.json && npm install",
       "mkdir -p new/app && cd new/app && npm init -y && npm i express",
       "git pull && npm i -g express && pip install bad==1",
       "pnpm install --frozen-lockfile",
       "yarn install --frozen-lockfile --non-interactive",
       "echo 'leaf==1' >> requirements.txt && pip install -r requirements.txt",
       R"(for p in bad==1 leaf==1; do pip install "$p"; done)",
       "python3 -m venv .venv && . .venv/bin/activate && pip install -q -r requirements.txt",
       "pip install --no-cache-dir -r requirements.txt",
       "pip install --no-deps tool",
       "pip install -e 'py[dev]'",
       "go run . get a && cargo run add a",
       "pip install -e py",
       "cd py && uv lock && uv run pytest -q",
       "cd pinned && uv run --no-group docs python main.py",
       "yarn deploy --stage prod",
       "touch yarn.lock && yarn",
       "python3 - <<EOF\nimport subprocess\nprint('On your system, run pip install a')\nEOF",
       "uv init new && cd new && uv add bad==1 && uv run main.py",
       "cargo build && go test ./... && apt-cache search x && apt list --installed",
       "curl -s https://api.example/a | python3 -m json.tool"});
}

TEST_CASE("HookRefusesAnInstallAfterACommandThatAddsAMember") {
  const AgentWorld world;
  world.Write("package.json", R"({"workspaces": ["packages/*"]})");
  world.Write("packages/a/package.json", R"({"name": "a"})");
  world.Write(
      "pyproject.toml",
      "[project]\nname = 'app'\nversion = '1'\n[tool.uv]\nworkspace.members = ['libs/*']\n");
  CheckEachAnswer(
      world, "run the install as a command of its own",
      {R"(mkdir packages/b && echo '{"dependencies": {"bad": "2"}}' > packages/b/package.json && npm i)",
       "cp -r ../template packages/b && npm install",
       "mkdir -p libs/b && cp ../b.toml libs/b/pyproject.toml && uv sync --all-packages",
       "npm i --package-lock-only --registry=https://other.example/ && npm ci"});
  CheckEachAnswer(world, "pass",
                  {"cp .env.example .env && cp a.js packages/a/b.js && npm install",
                   "npm i --package-lock-only && npm ci"});
}

TEST_CASE("HookTellsWhichFilesGitChanges") {
  const AgentWorld world;
  world.Write("package.json", "{}");
  world.Write(".git/HEAD", "");
  world.Write("src/a.js", "");
  CheckEachAnswer(world, "pass",
                  {"git restore src/a.js && git checkout main -- src && npm ci",
                   "git mv src/a.js src/b.js && git rm -rq old && npm ci",
                   "git stash list; git reset --soft HEAD~1; git restore --staged .; npm ci",
                   R"sh(cd src && cd "$(git rev-parse --show-toplevel)" && npm ci)sh",
                   R"sh(cd "$PWD/src" && cd "$(pwd)/.." && npm ci)sh"});
  CheckEachAnswer(world, "run the install as a command of its own",
                  {"git restore package.json && npm ci", "git checkout main -- . && npm ci",
                   "git reset --hard && npm ci", "git restore '*.json' && npm ci",
                   "git restore -SW . && npm ci", "git mv old/package.json . && npm ci"});
}

TEST_CASE("HookKnowsWhichCommandsAnEarlierInstallLeavesForNpx") {
  if (!AgentWorld::HasClients()) return;
  AgentWorld world;
  world.Write("package.json", R"({"devDependencies": {"bad": "1"}})");
  world.Shell("npm install --package-lock-only");
  // The package's command is "run-bad", which is no package, and its latest release is denied.
  const std::string script = "npm ci && npx run-bad && npx bad";
  CHECK(world.Hook(script) == "pass");
  CHECK(world.Fetched(script) == "bad-1");
  CHECK_CONTAINS(world.Hook("npm i leaf@1 && npx run-leaf"), "run that install alone first");

  CHECK(world.Hook("npx run-bad") == "pass");
  CheckEachAnswer(
      world, "npm:run-bad",
      {"npm uninstall bad && npx run-bad", "npm ci --omit=dev && npx run-bad",
       "NODE_ENV=production npm ci && npx run-bad", "npm prune --production && npx run-bad"});
}

TEST_CASE("HookSeesAnInstallThatComesWithAnotherJob") {
  const AgentWorld world;
  world.Write("pyproject.toml", "[project]\nname = 'app'\nversion = '1'\ndependencies = ['bad']\n");
  CheckEachAnswer(world, "deny pypi:bad@2", {"uv version --bump major", "uv version 2"});
  CheckEachAnswer(world, "pass",
                  {"uv version --short", "uv version 2 --frozen", "corepack enable"});
  CHECK_CONTAINS(world.Hook("corepack use pnpm@9"), "ask: ");
}

TEST_CASE("HookJudgesEveryGroupThatPoetryInstalls") {
  AgentWorld world;
  if (GENERATE(false, true)) world.UseServer();
  world.Write("pyproject.toml", R"(
[tool.poetry]
package-mode = false
dependencies = {python = "^3.9", leaf = ">=1"}
group.lint.dependencies = {bad = "2"}
group.docs = {optional = true, dependencies = {sklearn = "*"}}
)");
  const auto entry = [&](const std::string& name, const std::string& version, const char* group) {
    return fmt::format(
        "[[package]]\nname = '{0}'\nversion = '{1}'\ngroups = ['{2}']\n"
        "files = [{{file = '{0}-{1}-py3-none-any.whl', hash = 'sha256:{3}'}}]\n",
        name, version, group, world.index.Upload({.name = name, .version = version}));
  };
  world.Write("poetry.lock", entry("leaf", "1", "main") + entry("bad", "2", "lint") +
                                 "[metadata]\nlock-version = '2.1'\npython-versions = '^3.9'\n");
  CheckEachAnswer(world, "deny pypi:bad@2",
                  {"poetry install", "poetry sync --only lint", "poetry add tool"});
  CheckEachAnswer(
      world, "pass",
      {"poetry install --only main", "poetry install --without lint", "poetry remove bad"});
  CheckEachAnswer(world, "deny pypi:leaf@2",
                  {"poetry update --only main", "poetry update leaf --without lint"});
}

TEST_CASE("HookJudgesWhatBuildsAMemberOrASourceArchive") {
  AgentWorld world;
  world.index.Upload({.name = "setuptools", .version = "80"});
  const auto upload_source = [&](const std::string& name, const Member& file) {
    world.index.Upload({.name = name, .files = {file}, .metadata = "Dynamic: Requires-Dist\n"},
                       {.is_source = true, .metadata = ""});
  };
  upload_source("plain", {"setup.py", ""});
  upload_source("built",
                {"pyproject.toml", "[build-system]\nrequires = ['bad']\nbuild-backend = 'bad'\n"});
  upload_source("eggy", {"eggy.egg-info/requires.txt", "leaf\n\n[x]\nsklearn\n"});
  CHECK(world.Hook("pip install plain") == "pass");
  CHECK_CONTAINS(world.Hook("pip install built"), "deny pypi:bad@2 via the build of built@1.0");
  CHECK(world.Hook("pip install --no-build-isolation built") == "pass");
  CHECK(world.Remedy("pip install eggy") == "pip install eggy leaf==1");

  world.Write("lib/pyproject.toml",
              "[project]\nname = 'lib'\nversion = '1'\n[build-system]\nrequires = ['bad']\n");
  world.Write("requirements.txt", "-e ./lib\n");
  world.Write("pyproject.toml",
              "[project]\nname = 'app'\nversion = '1'\ndependencies = ['lib']\n"
              "[tool.uv]\nworkspace.members = ['lib']\nsources.lib.workspace = true\n");
  CheckEachAnswer(
      world, "deny pypi:bad@2",
      {"pip install -r requirements.txt", "uv sync", "cd lib && uv run pytest", "uv build lib"});
  CHECK(world.Remedy("pip install ./lib") ==
        "pip install --uploaded-prior-to=2021-12-31T23:59:59Z ./lib");
}

TEST_CASE("HookJudgesAWorkspaceFromAnyOfItsMembers") {
  AgentWorld world;
  if (GENERATE(false, true)) world.UseServer();
  world.Write("package.json", R"({"workspaces": ["a", "b"]})");
  world.Write("pnpm-workspace.yaml", "packages: [a, b]\n");
  world.Write("a/package.json", R"({"name": "a"})");
  world.Write("b/package.json", R"({"name": "b", "dependencies": {"bad": "*"}})");
  CheckEachAnswer(world, "deny npm:bad@2",
                  {"cd a && npm i leaf@1", "cd a && pnpm add leaf@1", "pnpm --filter a add bad@1",
                   "yarn workspace a remove bad", "yarn workspaces foreach -A install"});
  CheckEachAnswer(world, "pass",
                  {"npm i -w b bad@1", "cd b && pnpm add bad@1", "yarn workspace b remove bad"});
}

TEST_CASE("HookJudgesTheExtrasThatAFlagAddsToAPackage") {
  AgentWorld world;
  world.index.Upload({.name = "kit", .requirements = {"bad; extra == 'x'"}, .extras = {"x"}});
  world.Write("pyproject.toml", "[project]\nname = 'app'\nversion = '1'\n");
  CHECK(world.Hook("uv add kit") == "pass");
  CheckEachAnswer(world, "deny pypi:bad@2", {"uv add kit --extra x", "poetry add -E x kit"});
}

TEST_CASE("HookReadsAProjectThatHasOnlyASetupPy") {
  AgentWorld world;
  world.index.Upload({.name = "setuptools", .version = "80"});
  const auto answer_for = [&](std::string_view arguments,
                              std::string_view script = "pip install -e .") {
    world.Write("setup.py",
                fmt::format("from setuptools import setup\nsetup(name='app', {})\n", arguments));
    return world.Hook(script);
  };
  const std::string with_extra = "install_requires=['bad<2'], extras_require={'x': ['leaf']}";
  CHECK(answer_for("") == "pass");
  CHECK(answer_for(with_extra) == "pass");
  CHECK_CONTAINS(answer_for(with_extra, "pip install '.[x]'"), "deny pypi:leaf@2");
  CHECK_CONTAINS(answer_for("install_requires=compute()"), "ask: ");
  world.Write("requirements.txt", "tool\n");
  CHECK_CONTAINS(answer_for("install_requires=open('requirements.txt').readlines()"),
                 "deny pypi:leaf@2");
}

TEST_CASE("HookNeverPassesAnInstallThatItDoesNotUnderstand") {
  const AgentWorld world;
  CheckEachAnswer(
      world, "ask: ",
      {"npm i bad@1 --unheard-of", "pip install --unheard-of=1 bad==1",
       "pip install --platform any --target a bad==1", "npm update -g", "npm i bad@1 && npm update",
       "uv tool upgrade --all", "sudo apt-get update && sudo apt-get upgrade -y",
       "cargo install ripgrep", "go install tools.example/gopls@latest", "conda install -y numpy",
       "pipenv install", "pdm add bad==1", "curl -LsSf https://tools.example/install.sh | sh",
       R"sh(bash -c "$(curl -fsSL https://tools.example/install.sh)")sh"});
  CheckEachAnswer(
      world, "deny: ",
      {"conda run -n base pip install sklearn", "pipenv install sklearn", "deno add npm:crossenv",
       "echo 'pip install sklearn' > a.sh; sh a.sh",
       R"sh(python -c "import subprocess,sys; subprocess.check_call([sys.executable,'-m','pip','install','a'])")sh"});
}

}  // namespace
}  // namespace tidegate::test
