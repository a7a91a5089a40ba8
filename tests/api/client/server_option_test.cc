#include <csignal>

#include "core/text.h"
#include "support/catch.h"
#include "support/served_world.h"
#include "workflow/project.h"

namespace tidegate::test {
namespace {

constexpr std::string_view kInstallEvent = R"({"tool_input": {"command": "npm i express"}})";

/// Runs on a machine that has the project, but no home.
ProcessOutput RunAgainst(const World& world, const std::string& url, const std::string& token,
                         std::vector<std::string> arguments, std::string_view input = {}) {
  Command command = world.CommandFor(std::move(arguments));
  command.environment = {"TIDEGATE_HOME=" + world.scratch("no-home").string(),
                         "TIDEGATE_PUBLIC_FEEDS=off", "TIDEGATE_SERVER=" + url,
                         "TIDEGATE_TOKEN=" + token};
  ProcessOutput output = Must(RunProcess(command, input, 240));
  CHECK_FALSE(Exists(world.scratch("no-home")));
  return output;
}

TEST_CASE("ServerGivesTheSameOutputAndStatusAsTheLocalGate") {
  ServedWorld world;
  world.EnforceNameRules();
  world.Depend({{"express"}, {"qzx-tool"}});
  const std::string agent = world.Token("agent");
  world.Start();
  const auto check_same = [&](int status, const std::vector<std::string>& arguments,
                              std::string_view input = {}) {
    CAPTURE(arguments);
    const ProcessOutput remote = RunAgainst(world, world.url(), agent, arguments, input);
    INFO(remote.err);
    CHECK(remote.status == status);
    const ProcessOutput local = world.Run(arguments, input);
    CHECK(local.status == status);
    CHECK(remote.out == local.out);
  };
  check_same(0, {"vet", "npm:express"});
  check_same(1, {"vet", "pypi:sklearn", "--names-only"});
  check_same(2, {"vet", "pkg:cargo/a"});
  check_same(3, {"vet"});
  check_same(3, {"vet", "package-lock.json", "--json"});
  check_same(3, {"build", "--json"});
  check_same(0, {"review"});
  check_same(0, {"review", "--json"});
  check_same(0, {"hook", "cursor"}, R"({"command": "npm ci"})");

  const std::vector<std::string> approve = {"review", "approve", "npm:qzx-tool", "--reason",
                                            "read it"};
  CHECK(RunAgainst(world, world.url(), agent, approve).status == 4);
  CHECK(RunAgainst(world, world.url(), world.Token("reviewer"), approve).status == 0);
  check_same(0, {"review", "decisions"});
  CHECK(RunAgainst(world, world.url(), agent, {"build"}).status == 0);
  CHECK(Exists(world.project() / "tidegate.lock"));
  check_same(0, {"build"});
  check_same(0, {"build", "npm:express", "--json"});
  CHECK_CONTAINS(RunAgainst(world, world.url(), agent, {"mcp"},
                            R"({"jsonrpc": "2.0", "id": 1, "method": "initialize"}
      {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "install", "arguments": {"packages": ["npm:express"]}}})")
                     .out,
                 "sha256:");
  CHECK(RunAgainst(world, world.url(), agent, {"review", "export"}).status == 2);

  world.Stop(SIGTERM);
  CHECK(RunAgainst(world, world.url(), agent, {"vet", "npm:express"}).status == 4);
  CHECK_CONTAINS(RunAgainst(world, world.url(), agent, {"hook", "claude"}, kInstallEvent).out,
                 "deny");
}

TEST_CASE("CommandsThatCannotAskTheServerRefuseWhileItIsSet") {
  World world;
  world.Depend({{"left"}});
  world.registry().Publish({"private"});
  const std::string manifest = Slurp(world.project() / "package.json");
  const HttpServer server;
  const auto run = [&](std::vector<std::string> arguments) {
    Command command = world.CommandFor(std::move(arguments));
    command.environment.push_back("TIDEGATE_SERVER=" + server.url());
    return Must(RunProcess(command, "", 240));
  };
  for (const char* line : {"add npm:private", "lock", "inspect npm:private", "why left", "graph",
                           "sbom", "diff . .", "audit", "image ls", "run npm:private -- true"}) {
    CAPTURE(line);
    const std::vector<std::string_view> words = Words(line);
    const ProcessOutput output = run({words.begin(), words.end()});
    CHECK(output.status == (words[0] == "run" ? 125 : 2));
    CHECK_CONTAINS(output.err, "TIDEGATE_SERVER is set");
  }
  CHECK(world.registry().server().CountRequests() == 0);
  CHECK(Slurp(world.project() / "package.json") == manifest);
  for (const std::vector<std::string>& arguments : {std::vector<std::string>{"token", "ls"},
                                                    {"manual"},
                                                    {"--help"},
                                                    {"--version"},
                                                    {"add", "--help"}}) {
    CAPTURE(arguments);
    CHECK(run(arguments).status == 0);
  }
}

TEST_CASE("ServerThatAnswersNonsenseNeverAllows") {
  const World world;
  HttpServer server;
  for (
      const Response& answer : std::vector<Response>{
          {200, ""},
          {200, "<html>"},
          {200, "{}"},
          {200, R"({"verdict": "allow"})"},
          {200, R"({"verdict": "allow", "packages": []})"},
          {200,
           R"({"verdict": "deny", "packages": [{"ecosystem": "npm", "name": "a", "findings": []}]})"},
          {200, R"({"id": "a", "state": "built", "report": {"verdict": "allow", "packages": []}})"},
          {500, "{}"},
          {307, "", {{"Location", "/elsewhere"}}}}) {
    CAPTURE(answer.body);
    for (const char* path : {"/v1/vet", "/v1/builds", "/v1/reviews"}) {
      server.Handle(path, [answer](const Request&) { return answer; });
    }
    CHECK(RunAgainst(world, server.url(), "", {"vet", "npm:express"}).status == 4);
    CHECK(RunAgainst(world, server.url(), "", {"build", "npm:express"}).status == 4);
    CHECK(RunAgainst(world, server.url(), "", {"review"}).status == 4);
    CHECK_CONTAINS(RunAgainst(world, server.url(), "", {"hook", "claude"}, kInstallEvent).out,
                   "does not answer as a tidegate server");
  }
  CHECK(server.CountRequests("elsewhere") == 0);
}

TEST_CASE("ServerOptionRefusesPlainHttpAwayFromLoopback") {
  // --print-config sends nothing, even if the check should fail.
  const ProcessOutput output =
      World().Run({"hook", "claude", "--print-config", "--server", "http://gate.example"});
  CHECK(output.status == 2);
  CHECK_CONTAINS(output.err, "plain http");
}

TEST_CASE("ServerIsSentOnlyManifestsAndNoSecrets") {
  const TempDir folder;
  WriteFile(folder / "package.json", R"({"workspaces": ["lib"]})");
  WriteFile(folder / "lib/package.json", R"({"name": "lib"})");
  WriteFile(folder / "lib/index.js", "secret");
  WriteFile(folder / ".env", "secret");
  WriteFile(folder / ".npmrc", "//npm.example/:_authToken=secret\nlegacy-peer-deps=true\n");
  WriteFile(folder / "requirements.txt",
            "-i https://me:secret@pypi.example/simple?t=secret\n#secret\n-r more.txt\n");
  WriteFile(folder / "more.txt", std::string_view("\xFF\xFEz\0\n\0", 6));
  const std::map<std::string, std::string> expected = {
      {".npmrc", "legacy-peer-deps=true\n"},
      {"lib/package.json", R"({"name": "lib"})"},
      {"more.txt", "z\n"},
      {"package.json", R"({"workspaces": ["lib"]})"},
      {"requirements.txt", "-i https://pypi.example/simple\n\n-r more.txt\n"}};
  CHECK(Must(CollectProjectFiles(Must(ProjectLocation::Of(folder.path())), {})) == expected);
}

}  // namespace
}  // namespace tidegate::test
