// How callers wait for a load. The stand-in runtime boots nothing, so each load ends in failure.

#include <csignal>
#include <future>

#include "cli/unseen/unseen_world.h"

namespace tidegate::test {
namespace {

struct YoungWorld : UnseenWorld {
  YoungWorld() {
    LoadChosen();
    registry().Publish({"lodash"});
    registry().Publish({.name = "express", .files = {{"index.js", "1"}}, .published = Lately()});
  }

  Served Tarball(const std::string& name, const std::string& query = {}) const {
    return Get("/npm" + NpmRegistry::ArchivePath(name) + query);
  }
};

TEST_CASE("WithoutAMicroVmEveryCommandSaysWhatWasNotLoaded") {
  YoungWorld world;
  const Reply reply = world.Ask({"vet", "npm:express", "npm:lodash"});
  CHECK(reply.status == 0);
  CHECK(reply.RulesOf("express") == "not-loaded:warn");
  CHECK(reply.RulesOf("lodash").empty());
  const std::string answer = world.Hook("npm install express");
  CHECK_CONTAINS(answer, "could not be loaded: express@1.0.0");
  CHECK_FALSE(Contains(answer, "permissionDecision"));

  world.Start();
  CHECK(world.Tarball("express").status == 200);
  world.SetPolicy("rules.not-loaded", R"("deny")");
  REQUIRE(world.Post("/v1/reload", "{}", world.Token("admin")).status == 200);
  const Served refused = world.Tarball("express");
  CHECK(refused.status == 403);
  CHECK_CONTAINS(refused.body, "(not-loaded)");
  CHECK(world.Tarball("lodash").status == 200);
  CHECK_CONTAINS(world.Hook("npm install express"), "deny npm:express@1.0.0 (not-loaded)");
}

TEST_CASE("HookDeniesInTimeWhileALoadGoesOn") {
  YoungWorld world;
  UniqueFd stall = world.StallLoads();
  const std::string answer = world.Hook("npm install express", "5");
  CHECK_CONTAINS(answer, R"("permissionDecision":"deny")");
  CHECK_CONTAINS(answer, "still being loaded");
  CHECK(world.Hook("npm install lodash").empty());
  stall.Close();
  CHECK_FALSE(Contains(world.Hook("npm install express"), "permissionDecision"));
}

TEST_CASE("MirrorKeepsClientsWaitingForOneLoadAndServesTheRest") {
  YoungWorld world;
  UniqueFd stall = world.StallLoads();
  world.Start();
  auto first = std::async(std::launch::async, [&] { return world.Tarball("express"); });
  auto tired = std::async(std::launch::async, [&] { return world.Tarball("express", "?waits=8"); });
  CHECK(world.Tarball("lodash").status == 200);
  const Reply vetted = world.Post("/v1/vet", R"({"specs": ["npm:express"], "wait_seconds": 0})");
  CHECK(vetted.RulesOf("express") == "could-not-check:error");

  const Served sent_back = first.get();
  CHECK(sent_back.status == 307);
  CHECK(sent_back.headers.at("location").ends_with("express-1.0.0.tgz?waits=1"));
  const Served given_up = tired.get();
  CHECK(given_up.status == 503);
  CHECK_CONTAINS(given_up.body, "still being loaded");

  stall.Close();
  CHECK(world.Tarball("express", "?waits=1").status == 200);
  CHECK(world.Stop(SIGTERM) == 0);
  CHECK(Split(world.Logs(), R"("event":"load")").size() == 2);
}

TEST_CASE("VetOfALargeProjectLoadsOnlyTheYoungestUnlessPolicyNeedsAll") {
  UnseenWorld world;
  world.LoadChosen();
  world.SetPolicy("lists.allow", R"(["npm:kit-*"])");
  std::vector<NpmPackage> packages;
  for (int days = 10; days < 28; ++days) {
    packages.push_back(
        {.name = fmt::format("kit-{}", days), .published = UnseenWorld::Lately(days)});
  }
  world.Depend(packages);
  const Reply reply = world.Ask({"vet"});
  CHECK(reply.status == 0);
  CHECK_CONTAINS(reply.text, "not loaded, to save time: kit-26@1.0.0, kit-27@1.0.0.");

  WriteFile(world.project() / "tidegate.toml", "[rules]\nnot-loaded = \"deny\"\n");
  CHECK(world.Ask({"vet"}).RulesOf("kit-27") == "not-loaded:deny");
}

}  // namespace
}  // namespace tidegate::test
