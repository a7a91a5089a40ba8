#include "cli/sources/source_world.h"
#include "core/toml.h"
#include "support/served_world.h"

namespace tidegate::test {
namespace {

std::string KitManifest(std::string_view more = R"("private": false)") {
  return fmt::format(R"({{"name": "kit", "version": "3.0.0", {}}})", more);
}

/// Makes a commit of the repository `kit` the project's only dependency.
void LockKit(const SourceWorld& world, const std::string& url, const std::string& commit) {
  const std::string spec = fmt::format("git+{}#{}", url, commit);
  world.WriteLock(
      {{"", fmt::format(R"("dependencies": {{"kit": "{}"}})", spec)},
       {"node_modules/kit", fmt::format(R"("version": "3.0.0", "resolved": "{}")", spec)}});
}

TEST_CASE("EachToolsLockedCommitsAndUrlsAreFetchedOnlyOnceApproved") {
  for (const std::string tool : {"npm", "pnpm", "yarn", "berry", "bun"}) {
    INFO(tool);
    SourceWorld world;
    world.registry().Publish({"helper"});
    const std::string needs = R"("dependencies": {"helper": "^1.0.0"})";
    world.Commit("kit", {{"package.json", KitManifest(needs)}, {"lib/a.js", "locked"}});
    world.site.Serve("/far.tgz", TarballOf({"far", "2.0.0", needs, {{"a.js", "far"}}}));
    // berry's checksum is of no use for a URL.
    const bool has_url = tool != "berry";
    world.Write(
        "package.json",
        fmt::format(R"({{"dependencies": {{"kit": "git+{}", "far": "{}"}}}})", world.UrlOf("kit"),
                    has_url ? world.site.url() + "far.tgz" : "npm:helper@1"));
    world.Client(tool, {"install"});
    world.Commit("kit", {{"lib/a.js", "later"}});

    const std::size_t connections = world.site.connections();
    for (const char* command : {"build", "vet", "graph"}) {
      const Reply reply = world.Ask({command});
      INFO(reply.text);
      CHECK(reply.json["verdict"].Text() == "review");
      CHECK_CONTAINS(reply.text, "pinned-source");
    }
    CHECK(world.site.connections() == connections);

    world.ApproveAll();
    CHECK(world.Ask({"vet"}).json["verdict"].Text() == "allow");
    const Path app = world.Unpack(world.Build());
    for (const char* file : {"kit/lib/a.js", "far/package.json"})
      CHECK(Slurp(app / "node_modules" / file) == Slurp(world.project() / "node_modules" / file));
    CHECK(Exists(app / "node_modules/helper/package.json"));
    CHECK(world.Requests("kit") + world.Requests("far") == 0);
  }
}

TEST_CASE("AnApprovalCoversOneCommitAtOneAddressForAsLongAsItLasts") {
  SourceWorld world;
  const std::string first = world.Commit("kit", {{"package.json", KitManifest()}});
  const std::string second = world.Commit("kit", {{"a.js", ""}});
  LockKit(world, world.UrlOf("kit"), first);
  world.SetPolicy("gate.mode", R"("observe")");
  CHECK(world.Ask({"build"}).RulesOf("kit") == "pinned-source:review");
  CHECK(world.site.connections() == 0);
  world.SetPolicy("gate.mode", R"("enforce")");
  world.ApproveAll();
  const std::string image = world.Build();
  const std::string place = fmt::format("git+{}@{}", world.UrlOf("kit"), first);
  CHECK_CONTAINS(Slurp(world.project() / "tidegate.lock"), place);
  CHECK_CONTAINS(world.Run({"sbom", image, "--format", "spdx"}).out, place);
  CHECK_CONTAINS(world.Run({"sbom", image}).out, "pkg:npm/kit@3.0.0?vcs_url=git");
  CHECK(world.Build({"--offline", "--frozen"}) == image);

  LockKit(world, world.UrlOf("fork"), first);
  CHECK(world.Ask({"build"}).RulesOf("kit") == "pinned-source:review");
  LockKit(world, world.UrlOf("kit"), second);
  CHECK(world.Ask({"build"}).RulesOf("kit") == "pinned-source:review");
  CHECK(world.site.CountRequests() == 2);

  REQUIRE(world.Run({"review", "revoke", "npm:kit"}).status == 0);
  CHECK(world.Ask({"image", "verify", image}).RulesOf("kit") == "pinned-source:review");
  REQUIRE(world.Run({"review", "reject", "npm:kit", "--reason", "no"}).status == 0);
  CHECK(world.Ask({"build"}).RulesOf("kit") == "pinned-source:deny");
  world.registry().Publish({"kit", "3.0.0"});
  CHECK(world.Run({"vet", "npm:kit@3.0.0"}).status == 0);
}

TEST_CASE("AnApprovedSourceIsStillHeldToTheAddressRulesAndItsPin") {
  SourceWorld world;
  const std::string commit = world.Commit("kit", {{"package.json", KitManifest()}});
  LockKit(world, world.UrlOf("kit"), commit);
  world.SetPolicy("rules.pinned-source", R"("allow")");
  world.SetPolicy("network.private_origins", "[]");
  CHECK_CONTAINS(world.Run({"build"}).err, "private address");
  CHECK(world.site.connections() == 0);

  world.SetPolicy("scripts.mirror", fmt::format(R"([{{site = "https://forge.example", url = {}}}])",
                                                TomlString(world.site.url())));
  LockKit(world, "ssh://git@forge.example/kit.git", std::string(40, 'a'));
  CHECK(world.Ask({"build"}).RulesOf("kit") == "could-not-check:error");
  LockKit(world, "ssh://git@forge.example/kit.git", commit);
  CHECK(world.Run({"build"}).status == 0);

  world.site.Serve("/far.tgz", TarballOf({"far", "2.0.1"}));
  world.WriteLock(
      {{"", R"("dependencies": {"far": "https://forge.example/far.tgz"})"},
       {"node_modules/far",
        fmt::format(
            R"("version": "2.0.0", "resolved": "https://forge.example/far.tgz", "integrity": "{}")",
            IntegrityOf(TarballOf({"far", "2.0.0"})))}});
  CHECK(world.Ask({"build"}).RulesOf("far") == "integrity:deny");
}

TEST_CASE("ASourceThatIsNotPinnedOrNotAskedForCannotBeApproved") {
  SourceWorld world;
  const std::string commit = world.Commit("kit", {{"package.json", KitManifest()}});
  LockKit(world, world.UrlOf("kit"), "main");
  CHECK(world.Ask({"build"}).RulesOf("kit") == "source:deny");
  LockKit(world, world.UrlOf("kit"), commit);
  world.Write("package.json", R"({"dependencies": {"kit": "^3.0.0"}})");
  CHECK_CONTAINS(world.Ask({"build"}).RulesOf("kit"), "source:deny");
  CHECK(world.Ask({"review"}).json["waiting"].Items().empty());
  CHECK(world.site.connections() == 0);
}

TEST_CASE("AServerTakesTheSameApprovalAndBuildsTheSameImage") {
  SourceWorld world;
  LockKit(world, world.UrlOf("kit"), world.Commit("kit", {{"package.json", KitManifest()}}));
  CHECK(world.Run({"build"}).status == 3);
  world.ApproveAll();
  const std::string image = world.Build();

  ServedWorld served;
  served.SetPolicy("scripts.mirror",
                   fmt::format("[{{site = {0}, url = {0}}}]", TomlString(world.site.url())));
  const std::string token = served.Token("agent");
  served.Start();
  Command command = served.CommandFor({"build", world.project(), "--server", served.url()});
  command.environment.push_back("TIDEGATE_TOKEN=" + token);
  CHECK(Must(RunProcess(command)).status == 3);
  REQUIRE(world.Run({"review", "export", world.scratch("decisions.toml")}).status == 0);
  REQUIRE(served.Run({"review", "import", world.scratch("decisions.toml")}).status == 0);
  const ProcessOutput output = Must(RunProcess(command));
  INFO(output.err);
  CHECK(Trim(output.out) == image);
}

TEST_CASE("AForkAndTheReleaseThatItCameFromStayApart") {
  SourceWorld world;
  world.registry().Publish({"kit", "3.0.0", "", {{"a.js", "published"}}});
  world.registry().Publish({"top", "1.0.0", R"("dependencies": {"other": "npm:kit@3"})"});
  world.Commit("kit", {{"package.json", KitManifest()}, {"a.js", "forked"}});
  world.Write("package.json", fmt::format(R"({{"dependencies": {{"kit": "git+{}", "top": "1"}}}})",
                                          world.UrlOf("kit")));
  world.Client("npm", {"install"});
  world.SetPolicy("rules.pinned-source", R"("allow")");
  const std::string image = world.Build();
  const Path app = world.Unpack(image);
  CHECK(Slurp(app / "node_modules/kit/a.js") == "forked");
  CHECK(Slurp(app / "node_modules/other/a.js") == "published");
  CHECK_CONTAINS(world.Run({"sbom", image}).out, "\"npm:kit@3.0.0+");
}

TEST_CASE("ARepositoryIsPreparedInAMicroVmWithToolsThatPassTheGate") {
  if (!World::CanBootVms()) return;
  SourceWorld world(World::Runtime::kReal);
  world.registry().Publish(
      {"compile",
       "1.0.0",
       R"("bin": "cli.sh")",
       {{"cli.sh", "#!/bin/sh\nmkdir dist; ls /sys/class/net | cat src.txt - > dist/a"}}});
  LockKit(world, world.UrlOf("kit"),
          world.Commit("kit", {{"package.json", KitManifest(R"("devDependencies": {"compile": "1"},
                   "scripts": {"prepare": "compile", "install": "cp dist/a installed"})")},
                               {"src.txt", "built with "}}));
  CHECK(world.Run({"build"}).status == 3);
  world.ApproveAll();
  CHECK_CONTAINS(world.Run({"build", "--scripts=skip"}).err, "kit@3.0.0");
  world.SetPolicy("lists.deny", R"(["npm:compile"])");
  CHECK_CONTAINS(world.Run({"build"}).err, "the build of kit@3.0.0");
  world.SetPolicy("lists.deny", "[]");
  const Path app = world.Unpack(world.Build());
  CHECK(Slurp(app / "node_modules/kit/installed") == "built with lo\n");
  CHECK_FALSE(Exists(app / "node_modules/compile"));
  CHECK_FALSE(Exists(app / "node_modules/kit/node_modules"));
}

}  // namespace
}  // namespace tidegate::test
