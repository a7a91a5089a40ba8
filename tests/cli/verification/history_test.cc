#include "cli/verification/publishing_world.h"
#include "core/timestamp.h"

namespace tidegate::test {
namespace {

const std::string kPreinstall = R"("scripts":{"preinstall":"node preinstall.js"})";

NpmPackage DaysOld(std::int64_t days, std::string name, std::string version,
                   std::string fields = {}) {
  return {std::move(name),
          std::move(version),
          std::move(fields),
          {},
          FormatTimestamp(Now() - (days * kSecondsPerDay))};
}

// Modelled on ua-parser-js.
TEST_CASE("PatchReleaseThatGainsAScriptWaitsForReviewAtEveryDoor") {
  PublishingWorld world;
  world.Publish(DaysOld(200, "agent-parser", "0.7.28"));
  world.Publish(DaysOld(10, "agent-parser", "0.7.29", kPreinstall));

  const Reply vetted = world.Ask({"vet", "npm:agent-parser@0.7.29"});
  CHECK(vetted.status == 3);
  CHECK(vetted.RulesOf("agent-parser") == "new-script:review");
  CHECK_CONTAINS(vetted.text, "0.7.28 did not have");
  CHECK_CONTAINS(vetted.text, "preinstall: node preinstall.js");
  CHECK(world.Rules("build", "agent-parser@0.7.29") == "new-script:review");

  const Reply ranged = world.Ask({"vet", "npm:agent-parser@^0.7.0"});
  CHECK(ranged.status == 0);
  CHECK_CONTAINS(ranged.FindingOf("agent-parser")["message"].Text(),
                 "wanted 0.7.29 but chose 0.7.28, the newest that the gate allows (new-script");
  world.Start();
  CHECK(world.Get("/npm/agent-parser").Parsed().json["dist-tags"]["latest"].Text() == "0.7.28");
  CHECK(world.Get("/npm" + NpmRegistry::ArchivePath("agent-parser", "0.7.29")).status == 403);
  // `vet` read it, as it was named.
  CHECK(world.Requests("0.7.29.tgz") == 1);

  world.ApproveAll();
  const std::string image = world.Build({"npm:agent-parser@0.7.29", "--scripts=skip"});
  CHECK(world.Run({"image", "verify", image}).status == 0);
  world.SetPolicy("rules.new-script", R"("deny")");
  CHECK(world.Ask({"audit"}).status == 1);
}

TEST_CASE("ScriptIsNewUntilAReleaseWithItHasBeenOutForAWeek") {
  PublishingWorld world;
  world.Publish(DaysOld(100, "kit", "1.0.0"));
  world.Publish(DaysOld(99, "kit", "1.0.1-rc.1", kPreinstall));
  world.Publish(DaysOld(60, "kit", "1.1.0", kPreinstall));
  world.Publish(DaysOld(59, "kit", "1.1.1", kPreinstall));
  world.Publish(DaysOld(40, "kit", "1.1.2", kPreinstall));
  world.Publish(DaysOld(20, "kit", "1.0.1"));
  world.Publish(DaysOld(10, "kit", "2.0.0", R"("scripts":{"preinstall":"a","postinstall":"b"})"));

  CHECK(world.Rules("vet", "kit@1.0.0").empty());
  CHECK_CONTAINS(world.Ask({"vet", "npm:kit@1.1.0"}).text, "1.0.0 did not have");
  CHECK(world.Rules("vet", "kit@1.1.1") == "new-script:review");
  CHECK(world.Rules("vet", "kit@1.1.2").empty());
  CHECK(world.Run({"review", "reject", "npm:kit@1.1.1", "--reason", "hijacked"}).status == 0);
  CHECK(world.Rules("vet", "kit@1.1.2") == "new-script:review");
  CHECK(world.Rules("vet", "kit@2.0.0") == "new-script:warn");
  world.SetPolicy("lists.first_party", R"(["npm:kit"])");
  CHECK(world.Rules("vet", "kit@1.1.0").empty());
}

// Modelled on event-stream, whose new publisher first made a harmless release.
TEST_CASE("NewPublisherWhoAddsADependencyWaitsForReview") {
  const std::string adds = R"("dependencies":{"flat-mapper":"^1.0.0"})";
  PublishingWorld world;
  world.Publish({"flat-mapper"});
  world.Publish(DaysOld(900, "stream-kit", "3.3.4"), {"ana"});
  world.Publish(DaysOld(304, "stream-kit", "3.3.5"), {"newcomer"});
  world.Publish(DaysOld(300, "stream-kit", "3.3.6", adds), {"newcomer"});
  world.Publish(DaysOld(200, "stream-kit", "3.3.7"), {"ana"});
  world.Publish(DaysOld(100, "stream-kit", "3.3.8", adds), {"newcomer"});
  world.Publish(DaysOld(90, "stream-kit", "3.3.9"),
                {.fields = R"("_npmUser":{"name":"CI","trustedPublisher":{"id":"forge"}})"});
  world.Publish(DaysOld(80, "stream-kit", "3.3.10"));
  world.Publish(DaysOld(70, "stream-kit", "3.3.11", adds), {"after-a-gap"});

  CHECK(world.Rules("vet", "stream-kit@3.3.5") == "new-publisher:warn");
  const Reply reply = world.Ask({"vet", "npm:stream-kit@3.3.6"});
  CHECK(reply.RulesOf("stream-kit") == "new-publisher:review");
  CHECK(reply.FindingOf("stream-kit")["message"].Text() ==
        "it comes from newcomer, who had published no release up to 3.3.4, and adds a dependency "
        "on flat-mapper");
  for (const std::string version : {"3.3.4", "3.3.7", "3.3.8", "3.3.9", "3.3.10", "3.3.11"}) {
    CHECK(world.Rules("vet", "stream-kit@" + version).empty());
  }
  world.ApproveAll();
  CHECK(world.Rules("build", "stream-kit@3.3.6").empty());
}

TEST_CASE("OldChangesOfHandsInPopularPackagesOnlyWarn") {
  PublishingWorld world;
  world.Publish({"lodash"});
  world.Publish(DaysOld(900, "express", "1.0.0"), {.publisher = "ana", .dist = kAttested});
  world.Publish(DaysOld(400, "express", "1.0.1", R"("dependencies":{"lodash":"1"})"), {"bo"});
  world.Publish(DaysOld(300, "express", "1.0.2"), {.publisher = "cy", .dist = kAttested});
  world.Publish(DaysOld(10, "express", "1.0.3", R"("dependencies":{"lodash":"1"})"), {"di"});

  CHECK(world.Rules("vet", "express@1.0.1") == "new-publisher:warn lost-provenance:warn");
  CHECK(world.Rules("vet", "express@1.0.2").empty());
  CHECK(world.Rules("vet", "express@1.0.3") == "new-publisher:review lost-provenance:review");
}

TEST_CASE("MalformedFieldHidesNoHistory") {
  PublishingWorld world;
  world.Publish({"kit", "1.0.0"});
  world.Publish({"kit", "1.0.1", kPreinstall},
                {.fields = kPreinstall + R"(,"repository":"\ud800","gitHead":7,"_npmUser":[])"});
  CHECK(world.Rules("vet", "kit@1.0.1") == "new-script:review");
}

TEST_CASE("PythonReleaseThatLostItsProvenanceWaitsForReview") {
  PublishingWorld world;
  std::string page;
  for (const auto& [version, is_attested] :
       {std::pair("1.0", false), {"1.1", true}, {"1.2", false}}) {
    const PythonPackage package{"kit", version};
    const std::string sha256 = world.index.Upload(package);
    page += fmt::format(
        R"(<a href="/files/{}#sha256={}" data-upload-time="2020-01-01T00:00:00Z" {}>x</a>)",
        package.WheelName(), sha256, is_attested ? R"(data-provenance="/provenance")" : "");
  }
  world.registry().server().Handle("/simple/kit/", [page](const Request& /*request*/) {
    return Response{.body = page, .headers = {{"Content-Type", "text/html"}}};
  });

  CHECK(world.Ask({"vet", "pypi:kit==1.1"}).RulesOf("kit").empty());
  CHECK(world.Ask({"vet", "pypi:kit==1.2"}).RulesOf("kit") == "lost-provenance:review");
  CHECK_CONTAINS(world.Ask({"vet", "pypi:kit"}).text, "wanted 1.2 but chose 1.1");
  world.Start();
  CHECK(world.Get("/pypi/simple/kit/").body.find("kit-1.1-") != std::string::npos);
  CHECK(world.Requests("provenance") == 0);
}

TEST_CASE("MajorsThatGainAScriptAlongWithAPatchWaitForReview") {
  PublishingWorld world;
  world.Publish(DaysOld(200, "agent-parser", "0.7.28"));
  for (const char* version : {"0.7.29", "0.8.0", "1.0.0"}) {
    world.Publish(DaysOld(10, "agent-parser", version, kPreinstall));
  }
  CHECK(world.Rules("vet", "agent-parser@0.8.0") == "new-script:review");
  CHECK(world.Rules("vet", "agent-parser@1.0.0") == "new-script:review");
}

}  // namespace
}  // namespace tidegate::test
