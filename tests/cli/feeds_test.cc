#include "gate/feeds/feeds.h"

#include "core/npm/traits.h"
#include "support/archives.h"
#include "support/catch.h"
#include "support/http_server.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

std::string Malware(std::string_view name) {
  return fmt::format(
      R"({{"id":"MAL-{0}","affected":[{{"package":{{"ecosystem":"npm","name":"{0}"}}}}]}})", name);
}

std::string ZipOf(std::string_view name) {
  return MakeArchive({{"README", "text"}, {"osv/record.json", Malware(name)}}, Format::kZip);
}

bool IsReported(const World& world, std::string_view name) {
  const Feeds feeds = Must(Feeds::Open(world.home() / "feeds"));
  return !Must(feeds.AdvisoriesFor(Must(PackageId::Parse(npm::kEcosystem, name)))).empty();
}

/// The states of the feeds in a reply, each followed by a space.
std::string StatesOf(const Reply& reply) {
  std::string states;
  for (const JsonView feed : reply.json["feeds"].Items()) states += feed["state"].Text() + " ";
  return states;
}

void Backdate(const World& world, std::string_view name) {
  const auto database = Must(Database::Open(FeedPath(world.home() / "feeds", name)));
  Must(database->Execute("UPDATE feed SET updated_at = updated_at - ?", {8 * kSecondsPerDay}));
}

TEST_CASE("CorruptOrEmptyFeedLeavesTheFormerOneInForce") {
  const World world;
  const Path file = world.scratch("all.zip");
  WriteFile(file, ZipOf("evil"));
  CHECK_CONTAINS(world.Run({"feeds", "import", file}).err, "tidegate audit");

  const std::string zip = ZipOf("other");
  std::string flipped = zip;
  flipped[zip.find("record.json") + 60] ^= 1;
  for (const std::string& content :
       {std::string(), zip.substr(0, zip.size() / 2), flipped, MakeArchive({}, Format::kZip),
        MakeArchive({{"a.json", Malware("other")}, {"b.json", "{\"id\""}}, Format::kZip),
        std::string("<html>"), std::string("[]"), std::string(R"({"status":503})")}) {
    WriteFile(file, content);
    const Reply reply = world.Ask({"feeds", "import", file});
    CHECK(reply.status == 2);
    CHECK(reply.json["verdict"].Text() == "error");
    CHECK_CONTAINS(reply.json["error"]["message"].Text(), "the feed 'all' stays as it was");
    CHECK(IsReported(world, "evil"));
    CHECK_FALSE(IsReported(world, "other"));
  }
  CHECK(Must(ListDirectory(world.home() / "tmp")).empty());
}

TEST_CASE("ImportReplacesOnlyTheFeedFromTheSamePlace") {
  const World world;
  for (const char* name : {"one", "two"}) {
    WriteFile(world.scratch(name) / "all.zip", ZipOf(name));
    CHECK(world.Ask({"feeds", "import", world.scratch(name) / "all.zip"}).status == 0);
  }
  WriteFile(world.scratch("two/all.zip"), ZipOf("three"));
  CHECK(world.Ask({"feeds", "import", world.scratch("two/all.zip")}).status == 0);
  CHECK(IsReported(world, "one"));
  CHECK_FALSE(IsReported(world, "two"));
  CHECK(IsReported(world, "three"));

  CHECK(world.Ask({"feeds", "rm", "all-2"}).status == 0);
  CHECK_FALSE(IsReported(world, "three"));
  CHECK(world.Ask({"feeds", "rm", "all-2"}).status == 2);
}

TEST_CASE("FolderIsReadAtAnyDepthAndStrayFilesAreCounted") {
  const World world;
  WriteFile(world.scratch("osv/npm/odd.json/MAL-1.json"), Malware("evil"));
  WriteFile(world.scratch("osv/package.json"), R"({"name":"tools"})");
  WriteFile(world.scratch("osv/.git/broken.json"), "{");
  const Reply reply = world.Ask({"feeds", "import", world.scratch("osv")});
  CHECK(reply.json["feeds"].Items().at(0)["skipped"].Integer() == 1);
  CHECK(IsReported(world, "evil"));
}

TEST_CASE("AdvisoryThatIsCriticalByCvss4AloneNeedsReview") {
  World world;
  world.registry().Publish({"weak"});
  WriteFile(world.scratch("osv.json"), R"({"id":"PYSEC-1","severity":[{"type":"CVSS_V4",
      "score":"CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N"}],
      "affected":[{"package":{"ecosystem":"npm","name":"weak"},"versions":["1.0.0"]}]})");
  REQUIRE(world.Ask({"feeds", "import", world.scratch("osv.json")}).status == 0);
  CHECK(world.Ask({"vet", "npm:weak@1.0.0"}).RulesOf("weak") == "vulnerability:review");
}

TEST_CASE("OneFailedSourceDoesNotStopTheOthers") {
  World world;
  HttpServer server;
  server.Serve("/b.zip", ZipOf("evil"));
  world.SetPolicy(
      "feeds.source",
      fmt::format(R"([{{name="a", url="{0}a.zip?key=secret"}}, {{name="b", url="{0}b.zip"}}])",
                  server.url()));
  const Reply reply = world.Ask({"feeds", "update"});
  CHECK(reply.status == 4);
  CHECK(StatesOf(reply) == "failed updated ");
  CHECK(reply.text.find("secret") == std::string::npos);
  CHECK(IsReported(world, "evil"));
  CHECK(StatesOf(world.Ask({"feeds", "status"})) == "missing fresh ");
  CHECK(world.Ask({"feeds", "update", "b"}).status == 0);
  CHECK(world.Ask({"feeds", "update", "c"}).status == 2);
}

TEST_CASE("UnchangedAnswerRenewsAFeedsAge") {
  World world;
  HttpServer server;
  server.Serve("/all.zip", ZipOf("evil"));
  world.SetPolicy("feeds.source",
                  fmt::format(R"([{{name="osv", url="{}all.zip"}}])", server.url()));
  CHECK(StatesOf(world.Ask({"feeds", "update"})) == "updated ");
  Backdate(world, "osv");
  CHECK(world.Ask({"feeds", "update", "--offline"}).status == 4);
  const Reply stale = world.Ask({"feeds", "status"});
  CHECK(stale.status == 4);
  CHECK(StatesOf(stale) == "stale ");

  CHECK(StatesOf(world.Ask({"feeds", "update"})) == "unchanged ");
  CHECK(StatesOf(world.Ask({"feeds", "status"})) == "fresh ");
  CHECK(IsReported(world, "evil"));
}

TEST_CASE("DamagedStoredFeedIsAnErrorThatUpdateMends") {
  World world;
  HttpServer server;
  server.Serve("/all.zip", ZipOf("evil"));
  world.SetPolicy("feeds.source",
                  fmt::format(R"([{{name="osv", url="{}all.zip"}}])", server.url()));
  REQUIRE(world.Ask({"feeds", "update"}).status == 0);
  const Path stored = FeedPath(world.home() / "feeds", "osv");
  std::filesystem::resize_file(stored, GENERATE(0, 50, 8192));

  CHECK_CONTAINS(MustFail(Feeds::Open(world.home() / "feeds")).message(), "'osv' cannot be read");
  CHECK(StatesOf(world.Ask({"feeds", "status"})) == "damaged ");
  CHECK(StatesOf(world.Ask({"feeds", "update"})) == "updated ");
  CHECK(IsReported(world, "evil"));
}

}  // namespace
}  // namespace tidegate::test
