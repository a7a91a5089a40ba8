#include <csignal>
#include <set>

#include "api/serving.h"
#include "core/text.h"

namespace tidegate::test {
namespace {

Reply VetFiles(const ServedWorld& world,
               std::initializer_list<std::pair<std::string_view, Json>> files) {
  return world.Post("/v1/vet", Json::Object({{"files", Json::Object(files)}}).Compact());
}

TEST_CASE("ServerGivesTheCommandLinesReportAndLogsEveryAnswer") {
  ServedWorld world;
  world.registry().Publish({"left"});
  world.Start();
  const Reply local = world.Ask({"vet", "npm:left", "npm:absent"});
  for (int i = 0; i < 5; ++i) {
    CHECK(world.Post("/v1/vet", R"({"specs":["npm:left","npm:absent"]})").text ==
          local.json.root().Dump());
  }
  CHECK(world.Stop(SIGTERM) == 0);

  const Reply log = world.Ask({"audit", "log"});
  const std::vector<JsonView> entries = log.json["entries"].Items();
  REQUIRE(entries.size() == 6);
  CHECK(entries.back()["user"].Text() == "anonymous");
  CHECK(entries.back()["packages"].Dump() == entries.front()["packages"].Dump());
  CHECK(world.Run({"audit", "verify"}).status == 0);
}

TEST_CASE("SentProjectNeitherReadsNorWritesOutsideItsFolder") {
  ServedWorld world;
  const Path secret = world.scratch("secret.txt");
  WriteFile(secret, "only-on-the-server\n");
  world.Start();
  for (const std::string& path : {secret.string(), std::string("../../../../secret.txt")}) {
    const Reply included = VetFiles(world, {{"requirements.txt", "-r " + path}});
    CHECK(included.json["verdict"].Text() != "allow");
    CHECK_FALSE(Contains(included.text, "only-on-the-server"));
    CHECK(VetFiles(world, {{path, "changed"}}).status == 400);
  }
  CHECK(Slurp(secret) == "only-on-the-server\n");
  CHECK(VetFiles(world, {{"a", ""}, {"a/b", ""}}).status == 400);
  Json scattered = Json::Object();
  for (int i = 0; i < 700; ++i) scattered.Add(fmt::format("{}/a/b/package.json", i), "");
  CHECK_CONTAINS(world.Post("/v1/vet", Json::Object({{"files", scattered}}).Compact()).text,
                 "folders");
  const Reply broken = VetFiles(world, {{"package.json", "{"}});
  CHECK(broken.json["detail"].Text().starts_with("package.json"));
  CHECK(Must(ListDirectory(world.home() / "tmp")).empty());
  CHECK_CONTAINS(world.Post("/v1/vet", R"({"spec":["npm:a"]})").text, "unknown key 'spec'");
}

TEST_CASE("SentProjectTightensPolicyForItsOwnRequestAlone") {
  ServedWorld world;
  world.registry().Publish({"qzx-tool"});
  world.Start();
  const std::string manifest = R"({"dependencies":{"qzx-tool":"1"}})";
  CHECK(
      VetFiles(world, {{"package.json", manifest}, {"tidegate.toml", "rules.unfamiliar = 'deny'"}})
          .RulesOf("qzx-tool") == "unfamiliar:deny");
  CHECK(VetFiles(world, {{"package.json", manifest}}).json["verdict"].Text() == "allow");
  CHECK(VerdictOn(world, "npm:qzx-tool") == "allow");
}

TEST_CASE("NoTokenApprovesItsOwnRequestAndADecisionSurvivesAKill") {
  ServedWorld world;
  world.EnforceNameRules();
  world.registry().Publish({"qzx-tool"});
  const std::string asker = world.Token("admin");
  const std::string builder = world.Token("reviewer");
  const std::string other = world.Token("reviewer");
  world.Start();
  CHECK(VerdictOn(world, "npm:qzx-tool", asker) == "review");
  CHECK(VerdictOn(world, "npm:qzx-tool@1", other) == "review");
  const Reply waiting = AskToInstall(world, builder, "npm:qzx-tool");
  CHECK(waiting.json["state"].Text() == "review");
  const std::string ruling =
      fmt::format(R"({{"reviews":{},"reason":"read it"}})", waiting.json["reviews"].Dump());
  CHECK(world.Post("/v1/reviews/approve", ruling, asker).status == 403);
  CHECK(world.Post("/v1/reviews/approve", ruling, builder).status == 403);
  CHECK(VerdictOn(world, "npm:qzx-tool") == "review");
  CHECK_CONTAINS(world.Post("/v1/reviews/approve", ruling, other).text,
                 R"("by":"token:reviewer-3")");

  world.Stop(SIGKILL);
  world.Start();
  CHECK(AskToInstall(world, builder, "npm:qzx-tool").json["state"].Text() == "built");
  CHECK(VerdictOn(world, "npm:qzx-tool") == "allow");
  CHECK(world.Run({"review", "reject", "npm:qzx-tool", "--reason", "sold"}).status == 0);
  CHECK(VerdictOn(world, "npm:qzx-tool") == "deny");
}

TEST_CASE("CallerWhoFloodsTheReviewQueueByAnyRoutePushesOutOnlyItsOwnFindings") {
  ServedWorld world;
  world.EnforceNameRules();
  world.SetPolicy("server.max_waiting_reviews", "1");
  for (const char* name : {"qzx-calm", "qzx-vet", "qzx-files", "qzx-build", "qzx-mirror"})
    world.registry().Publish({name});
  const std::string flooder = world.Token("agent");
  world.Start();
  const auto waiting = [&] {
    const Reply reply = world.Get("/v1/reviews", flooder).Parsed();
    std::set<std::string> names;
    for (const JsonView review : reply.json["waiting"].Items()) names.insert(review["name"].Text());
    return Join(names, " ");
  };
  const auto vet = [&](const std::string& body) { return world.Post("/v1/vet", body, flooder); };
  const std::string note = "oldest 1 left the queue";
  CHECK(VerdictOn(world, "npm:qzx-calm") == "review");
  CHECK_FALSE(Contains(vet(R"({"specs":["npm:qzx-vet"]})").text, note));

  CHECK_CONTAINS(vet(R"({"files":{"requirements.txt":"qzx-files"},"names_only":true})").text, note);
  CHECK(waiting() == "qzx-calm qzx-files");
  CHECK_CONTAINS(AskToInstall(world, flooder, "npm:qzx-build").text, note);
  CHECK(waiting() == "qzx-build qzx-calm");
  CHECK(world.Get("/npm/qzx-mirror", flooder).status == 403);
  CHECK(waiting() == "qzx-calm qzx-mirror");
  const Reply again = vet(R"({"specs":["npm:qzx-vet@1"]})");
  CHECK(again.json["verdict"].Text() == "review");
  CHECK_CONTAINS(again.text, note);
  CHECK(waiting() == "qzx-calm qzx-vet");

  const std::string reviewer = world.Token("reviewer");
  for (const char* spec : {"npm:qzx-build", "npm:qzx-mirror"})
    CHECK(VerdictOn(world, spec, reviewer) == "review");
  CHECK(waiting() == "qzx-build qzx-calm qzx-mirror qzx-vet");
}

}  // namespace
}  // namespace tidegate::test
