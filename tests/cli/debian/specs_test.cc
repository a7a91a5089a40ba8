// "deb:NAME" at each entry point.

#include "cli/debian/debian_world.h"
#include "core/json_writer.h"
#include "core/text.h"

namespace tidegate::test {
namespace {

/// "player" needs "libcodec1", which is built from "codec", and recommends a font and a skin.
struct PlayerWorld : DebianWorld {
  PlayerWorld() {
    EnforceNameRules();
    for (const char* name : {"fonts-plain", "skin"})
      mirror.suite().packages[name] = {.name = name, .scripts = std::vector<Member>()};
    Publish({"libcodec1", "2.0-1", "Source: codec\n"});
    Publish({"player",
             "7:1.5-2",
             "Depends: libcodec1\nRecommends: fonts-plain, skin\n",
             {{"./usr/bin/player", "player", 0755}}});
  }

  std::string ImageOf(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), "build");
    const Reply reply = Ask(std::move(arguments));
    INFO(reply.text);
    REQUIRE(reply.status == 0);
    return reply.json["image"].Text();
  }

  std::string Hook(std::string_view script) const {
    const Json input = Json::Object({{"command", script}});
    return Run({"hook", "claude"},
               Json::Object({{"tool_name", "Bash"}, {"tool_input", input}}).Compact())
        .out;
  }
};

TEST_CASE_METHOD(PlayerWorld, "VetJudgesWhatADebianSpecBrings") {
  const ProcessOutput allowed = Run({"vet", "deb:player"});
  CHECK(allowed.status == 0);
  CHECK_CONTAINS(allowed.out + allowed.err, "allow deb:player@7:1.5-2\n3 packages: 3 allowed");
  CHECK(Ask({"vet", "--names-only", "deb:player"}).status == 0);

  SetPolicy("lists.deny", "['deb:codec']");
  for (const char* command : {"vet", "build"}) {
    const ProcessOutput denied = Run({command, "deb:player"});
    CHECK(denied.status == 1);
    CHECK_CONTAINS(denied.out + denied.err, "deny deb:libcodec1@2.0-1 (via player@7:1.5-2)");
  }
  CHECK(mirror.server().CountRequests(".deb") == 0);
}

TEST_CASE_METHOD(PlayerWorld, "UnknownDebianPackageGetsALikelySpelling") {
  const std::string command = GENERATE("vet", "build");
  const Reply reply = Ask({command, "deb:palyer", "deb:qqqq", "deb:jq=0.1", "deb:Skin",
                           "deb:libcodec1>=2", "deb:../a"});
  CHECK(reply.status == 1);
  CHECK(reply.RulesOf("palyer") == "not-found:deny");
  CHECK(reply.FindingOf("palyer")["suggestion"].Text() == "player");
  CHECK(reply.FindingOf("qqqq")["message"].Text() == "Debian 13 has no package 'qqqq'");
  CHECK(reply.FindingOf("qqqq")["suggestion"].Text().empty());
  CHECK(reply.FindingOf("jq")["message"].Text() == "Debian 13 has no jq=0.1, only 1.7.1-6");
  CHECK(reply.FindingOf("Skin")["suggestion"].Text() == "skin");
  CHECK(reply.RulesOf("libcodec1") == "invalid-name:deny");
  CHECK(reply.RulesOf("../a") == "invalid-name:deny");
}

TEST_CASE_METHOD(PlayerWorld, "EverySpellingOfADebianPackageGivesOneImage") {
  const std::string image = ImageOf({"deb:player"});
  for (const char* spec : {"deb:player=7:1.5-2", "deb:player@7:1.5-2", "deb:player=7:1*",
                           "pkg:deb/debian/player@7:1.5-2?arch=amd64"})
    CHECK(ImageOf({spec}) == image);
  CHECK(Ask({"vet", "pkg:deb/ubuntu/player"}).status == 1);
  AskFor("'player'");
  CHECK(ImageOf({project()}) == image);
  CHECK(ImageOf({project(), "--frozen", "--home", scratch("other"), "--policy",
                 home() / "policy.toml"}) == image);
  CHECK_CONTAINS(Run({"why", "deb:libcodec1", project()}).out,
                 "the project > player@7:1.5-2 needs libcodec1");
  CHECK_CONTAINS(Run({"graph", image}).out, "libcodec1");
}

TEST_CASE_METHOD(PlayerWorld, "AddListsADebianPackageInTidegateToml") {
  const Path file = project() / "tidegate.toml";
  const auto add = [&](const std::string& spec) {
    return Run({"add", spec, "--project", project()}).status;
  };
  CHECK(add("deb:palyer") == 1);
  CHECK_FALSE(Exists(file));
  CHECK(add("deb:player") == 0);
  CHECK(Slurp(file) == "[runtime]\npackages = [\n    \"player\",\n]\n");

  WriteFile(file, "\xEF\xBB\xBF# Ours\r\n[runtime]\r\npackages = ['jq'] # tools\r\n");
  for (const char* spec : {"deb:player", "deb:jq=1.7*", "deb:jq"}) CHECK(add(spec) == 0);
  CHECK(Slurp(file) ==
        "\xEF\xBB\xBF# Ours\r\n[runtime]\r\npackages = ['jq=1.7*', 'player'] # tools\r\n");
  CHECK(Run({"lock", project()}).status == 0);
  CHECK(ImageOf({project(), "--frozen"}) == ImageOf({"deb:player", "deb:jq"}));

  WriteFile(file, "runtime = { packages = [] }\n");
  CHECK(add("deb:jq") == 2);
  CHECK(Slurp(file) == "runtime = { packages = [] }\n");
}

TEST_CASE_METHOD(PlayerWorld, "InspectShowsADebianPackagesScriptsAndCommands") {
  Publish({.name = "tool",
           .files = {{"./usr/bin/tool", "tool", 0755}},
           .scripts = {{{"./postinst", "#!/bin/sh\nset -e\nldconfig\n", 0755}}}});
  const Reply reply = Ask({"inspect", "deb:tool"});
  CHECK(reply.status == 0);
  const JsonView archive = reply.json["release"]["archive"];
  CHECK(archive["commands"].Strings() == std::vector<std::string>{"tool"});
  CHECK_CONTAINS(archive["scripts"].Dump(), "set -e; ldconfig");
}

TEST_CASE_METHOD(PlayerWorld, "ServerExtendsAnImageWithDebianPackages") {
  SetPolicy("lists.allow", "['npm:own']");
  registry().Publish({"own"});
  const std::string base = ImageOf({"deb:jq", "npm:own"});
  const std::string token = Token("agent");
  Start();
  CHECK(Post("/v1/vet", R"({"specs": ["deb:palyer"]})", token).RulesOf("palyer") ==
        "not-found:deny");
  const Reply installed = Post("/mcp",
                               fmt::format(R"({{"jsonrpc": "2.0", "id": 1,
      "method": "tools/call", "params": {{"name": "install",
      "arguments": {{"packages": ["deb:player"], "image": "{}"}}}}}})",
                                           base),
                               token);
  INFO(installed.text);
  const Reply graph = Ask({"graph", installed.json["result"]["structuredContent"]["image"].Text()});
  for (const char* id : {"deb:jq@", "deb:player@", "npm:own@"}) CHECK_CONTAINS(graph.text, id);
}

TEST_CASE_METHOD(PlayerWorld, "HookJudgesWhatAptWouldInstall") {
  CHECK_FALSE(Contains(Hook("sudo apt-get update && sudo apt-get install -y player"), "tidegate"));
  CHECK_CONTAINS(Hook("apt install palyer"), "if you meant player, ask for player");
  SetPolicy("lists.deny", "['deb:skin', 'deb:jq<1.7']");
  CHECK_CONTAINS(Hook("apt install player"), "deny deb:skin@1.0-1 via player@7:1.5-2");
  CHECK_FALSE(Contains(Hook("apt install --no-install-recommends player jq"), "tidegate"));
  CHECK_CONTAINS(Hook("apt install jq=1.6-2"), "deny deb:jq@1.6-2 (denylist)");
}

TEST_CASE_METHOD(PlayerWorld, "AptOfAnotherReleaseMayHaveOtherNamesAndVersions") {
  SetPolicy("lists.deny", "['deb:skin']");
  Start();
  const auto vet = [&](std::string_view codename) {
    return Post("/v1/vet", fmt::format(R"({{"specs": ["deb:player=6.0-1", "deb:libcodec0"],
        "installer": {{"name": "apt", "runtime_version": "{}", "no_recommends": true}}}})",
                                       codename));
  };
  const Reply own = vet("trixie");
  CHECK(own.RulesOf("player") == "not-found:deny");
  CHECK(own.RulesOf("libcodec0") == "not-found:deny");
  const Reply other = vet("bookworm");
  CHECK(other.json["verdict"].Text() == "review");
  CHECK(other.RulesOf("libcodec0") == "unfamiliar:review");
}

}  // namespace
}  // namespace tidegate::test
