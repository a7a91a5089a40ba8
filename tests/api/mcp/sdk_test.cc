#include "core/text.h"
#include "support/catch.h"
#include "support/outside_data.h"
#include "support/served_world.h"

namespace tidegate::test {
namespace {

Path SdkPython() {
  return World::Clients() / "venv/bin/python";
}

bool HasSdk() {
  return Needs(Exists(SdkPython().parent_path() / "mcp"), "the MCP SDK that scripts/test installs");
}

/// Returns the image with express, and the one that has the approved package too.
std::pair<std::string, std::string> TellStory(ServedWorld& world, const std::string& mode,
                                              bool over_http, const std::string& start_image = {}) {
  world.EnforceNameRules();
  world.registry().Publish(
      {"express", "1.0.0", "", {{"index.js", "module.exports = 'the real one'"}}});
  world.registry().Publish({"expresss"});
  world.registry().Publish({"qzx-tool"});
  Command command = world.CommandFor(
      {World::Program().parent_path() / "tests/sdk_story.py", World::Program(), mode});
  command.program = SdkPython();
  command.environment.push_back("START_IMAGE=" + start_image);
  if (over_http) {
    command.environment.push_back("TIDEGATE_TOKEN=" + world.Token("agent"));
    world.Start();
    command.arguments.push_back(world.url() + "/mcp");
  }
  const ProcessOutput output = Must(RunProcess(command, "", 500));
  INFO(output.err);
  REQUIRE(output.status == 0);
  CHECK(world.registry().server().CountRequests("expresss-1.0.0.tgz") == 0);
  const auto [base, extended] = Cut(Trim(output.out), " ");
  return {std::string(base), std::string(extended)};
}

TEST_CASE("McpSdkIsRefusedThenBuildsThenWaitsForApprovalInBothRevisionsAndTransports") {
  if (!HasSdk()) return;
  for (const char* mode : {"auto", "legacy"}) {
    for (const bool over_http : {false, true}) {
      CAPTURE(mode, over_http);
      ServedWorld world;
      const Path app = world.Unpack(TellStory(world, mode, over_http).second);
      CHECK(Exists(app / "node_modules/express/index.js"));
      CHECK(Exists(app / "node_modules/qzx-tool/package.json"));
    }
  }
}

TEST_CASE("McpSdkGetsADigestThatRuns") {
  if (!HasSdk() || !World::CanBootVms()) return;
  ServedWorld world(World::Runtime::kReal);
  // With no Debian mirror, the real runtime is to be had only by the pins of the project.
  world.Depend({});
  const std::string image = TellStory(world, "auto", false, world.Build()).first;
  CHECK(world.Run({"run", image, "--", "node", "-p", "require('express')"}).out ==
        "the real one\n");
}

}  // namespace
}  // namespace tidegate::test
