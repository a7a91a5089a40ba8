#include "cli/python/python_world.h"
#include "core/json_writer.h"

namespace tidegate::test {
namespace {

struct ToolUse {
  std::string agent;
  std::string command;
  std::string tool = "Bash";
  std::string mode = "default";
};

/// "pass", or the decision and its reason. The event is as the agents send it, with no workdir.
std::string DecisionOn(const World& world, const ToolUse& use) {
  const Json event = Json::Object({{"cwd", world.project().string()},
                                   {"tool_name", use.tool},
                                   {"permission_mode", use.mode},
                                   {"tool_input", Json::Object({{"command", use.command}})}});
  const std::string out = world.Run({"hook", use.agent, "--deadline", "200"}, event.Compact()).out;
  if (out.empty()) return "pass";
  const JsonDocument json = Must(JsonDocument::Parse(out));
  const JsonView answer = json["hookSpecificOutput"];
  return answer["permissionDecision"].Text() + ": " + answer["permissionDecisionReason"].Text();
}

TEST_CASE("CodexMustNameTheFolderOfAnInstall") {
  PythonWorld world;
  world.registry().Publish({"bad"});
  world.Publish({"fine"});
  world.SetPolicy("lists.deny", R"(["npm:bad"])");
  world.Depend({{"left"}});
  world.Write("web/package.json", R"({"dependencies":{"bad":"1"}})");
  world.Write("requirements.txt", "fine\n");
  for (const char* command : {"npm install",
                              "npm ci",
                              "npm i left",
                              "cd . && npm ci",
                              "npm ci --prefix .",
                              "yarn",
                              "pnpm update",
                              "npm dedupe",
                              "npm rm left",
                              "uv run x.py",
                              "uv run pytest",
                              "npx left",
                              "bun install",
                              "uv sync",
                              "uv add fine",
                              "poetry install",
                              "pip install .",
                              "pip install -r requirements.txt",
                              "sh -c 'npm ci'",
                              "cd /tmp && cd - && npm ci",
                              "pushd /tmp && popd && npm ci",
                              "(cd /tmp); npm ci",
                              "true | cd /tmp; npm ci"}) {
    CAPTURE(command);
    CHECK_THAT(DecisionOn(world, {"codex", command}),
               Catch::StartsWith("deny") && Catch::Contains("absolute path"));
  }
  for (const char* command :
       {"git status", "npm test", "npm run build > log", "pip list", "cd web && ls",
        "cp package.json old.json", "source .venv/bin/activate && pytest", "sh setup.sh",
        "python x.py"}) {
    CAPTURE(command);
    CHECK(DecisionOn(world, {"codex", command}) == "pass");
  }
  for (const char* command : {"cd $D && uv run pytest", "cd $D && npm rm left"})
    CHECK_CONTAINS(DecisionOn(world, {"claude", command}), "not known until it runs");
  const std::string advice = DecisionOn(world, {"codex", "npm install"});
  const std::string start(Cut(Cut(advice, "such as `").second, "`").first);
  CHECK(DecisionOn(world, {"codex", start + "npm install"}) == "pass");
  CHECK_CONTAINS(DecisionOn(world, {"codex", start + "cd web && npm install"}), "deny npm:bad");
}

TEST_CASE("HookAsksOnlyWhereAPersonIsSureToBeAsked") {
  World world;
  world.EnforceNameRules();
  world.registry().Publish({"qzx-tool"});
  CHECK(DecisionOn(world, {"claude", "npm i qzx-tool"}).starts_with("ask"));
  for (const char* mode :
       {"bypassPermissions", "auto", "acceptEdits", "dontAsk", "some-new-mode", ""}) {
    CAPTURE(mode);
    CHECK_CONTAINS(DecisionOn(world, {"claude", "npm i qzx-tool", "Bash", mode}),
                   "deny: tidegate holds this install for review");
  }
}

TEST_CASE("HookCoversEachToolThatRunsCommands") {
  World world;
  world.registry().Publish({"left"});
  world.SetPolicy("lists.deny", R"(["npm:bad"])");
  CHECK(world.Ask({"hook", "claude", "--print-config"})
            .json["hooks"]["PreToolUse"]
            .Items()
            .at(0)["matcher"]
            .Text() == "Bash|Monitor|PowerShell");
  for (const char* tool : {"Monitor", "PowerShell"}) {
    CHECK_CONTAINS(DecisionOn(world, {"claude", "npm i bad", tool}), "deny npm:bad");
    CHECK(DecisionOn(world, {"claude", "npm i left", tool}) == "pass");
  }
  for (const char* command :
       {"Set-Location web; npm ci", "iex 'npm i bad'", "Start-Process npm -ArgumentList ci",
        "n`pm i bad", "npm.ps1 i bad", "NPM i bad"}) {
    CAPTURE(command);
    CHECK_CONTAINS(DecisionOn(world, {"claude", command, "PowerShell"}), "the Bash tool");
  }
  CHECK(DecisionOn(world, {"claude", "Get-ChildItem | Sort-Object Name", "PowerShell"}) == "pass");
}

TEST_CASE("ProbeShowsWhetherAnAgentRunsItsHook") {
  const World world;
  CHECK_CONTAINS(world.Run({"hook", "codex", "--print-config"}).err, "until you trust it");
  CHECK_CONTAINS(DecisionOn(world, {"codex", "tidegate hook codex --probe"}),
                 "deny: The tidegate hook is in force");
  const ProcessOutput unhooked = world.Run({"hook", "codex", "--probe"});
  CHECK(unhooked.status == 2);
  CHECK_CONTAINS(unhooked.err, "trust it in /hooks");
}

}  // namespace
}  // namespace tidegate::test
