#include "api/serving.h"
#include "store/audit_log.h"
#include "store/database.h"
#include "store/store.h"

namespace tidegate::test {
namespace {

TEST_CASE("BrowsingFindsTheImagesThatHoldAPackageAndNamesThoseItCannotRead") {
  ServedWorld world;
  world.registry().Publish({"@team/left"});
  world.registry().Publish({"@team/left", "2.0.0", R"("scripts":{"install":"make"})"});
  world.registry().Publish({"right"});
  world.SetPolicy("rules.new-script", R"("warn")");
  const std::string older = world.Build({"npm:@team/left@1.0.0", "--tag", "team/app"});
  const std::string newer = world.Build({"npm:@team/left@2.0.0", "--scripts=skip"});
  const std::string other = world.Build({"npm:right"});
  const std::string token = world.Token("agent");
  world.Start();
  const auto get = [&](const std::string& path) { return world.Get(path, token).Parsed(); };

  CHECK(get("/v1/packages/npm:@team%2Fleft/images").json["images"].Items().size() == 2);
  const Reply exact = get("/v1/packages/npm:@team%2Fleft@1.0.0/images");
  REQUIRE(exact.json["images"].Items().size() == 1);
  CHECK(exact.json["images"].Items()[0]["image"].Text() == older);
  CHECK(get("/v1/packages/npm:absent/images").json["images"].Items().empty());
  CHECK(get("/v1/packages/left").status == 400);
  CHECK_CONTAINS(get("/v1/packages/npm:@team%2Fleft@2.0.0").text, R"("command":"make")");

  CHECK(get("/v1/images/" + older + "/graph").json["subject"]["name"].Text() == "team/app");
  CHECK(get("/v1/images/team%2Fapp/diff/" + newer).json["scripts"]["gained"].Items().size() == 1);
  CHECK(get("/v1/images/team%2Fapp/diff/absent").status == 404);
  CHECK(get("/v1/images/team%2Fapp/sbom").json["bomFormat"].Text() == "CycloneDX");
  CHECK(get("/v1/images/team%2Fapp/sbom?format=xml").status == 400);

  std::filesystem::remove(world.home() / "blobs/sha256" / Must(Digest::Parse(other)).Hex());
  CHECK(get("/v1/packages/npm:absent/images").json["unreadable"].Strings() == std::vector{other});
}

TEST_CASE("BrowsingPagesThroughTheLogWithNoGapOrRepeat") {
  ServedWorld world;
  const std::string token = world.Token("reviewer");
  world.Start();
  for (int i = 0; i < 4; ++i) world.Post("/v1/vet", R"({"specs":["npm:left"],"names_only":true})");

  std::vector<std::int64_t> numbers;
  for (std::optional<std::int64_t> before = 100; before;) {
    const Reply page = world.Get(fmt::format("/v1/log?limit=2&before={}", *before), token).Parsed();
    for (const JsonView entry : page.json["entries"].Items())
      numbers.push_back(entry["number"].Integer().value());
    before = page.json["next_before"].Integer();
  }
  CHECK(numbers == std::vector<std::int64_t>{5, 4, 3, 2, 1});
  CHECK(world.Get("/v1/log?event=token", token).Parsed().json["entries"].Items().size() == 1);
  for (const char* query : {"limit=0", "limit=201", "before=-1", "event=%25"})
    CHECK(world.Get(fmt::format("/v1/log?{}", query), token).status == 400);
}

TEST_CASE("BrowsingSearchesALongLogOneStretchAtATime") {
  const TempDir home;
  const Store store = Must(Store::Open(home / "home"));
  Must(store.log().Append(1, R"({"event":"decision"})"));
  Must(store.log().Append(1, R"({"event":"verdict","error":"\"event\":\"decision\""})"));
  Must(store.ledger().Execute("INSERT INTO log (number, at, event, hash) VALUES (?, 1, '{}', '')",
                              {kLogEntriesSearched + 10}));
  const LogPage first = Must(ReadLogPage(store.ledger(), {.kind = "decision"}));
  CHECK(first.entries.empty());
  const LogPage second =
      Must(ReadLogPage(store.ledger(), {.before = first.next_before.value(), .kind = "decision"}));
  REQUIRE(second.entries.size() == 1);
  CHECK(second.entries[0].number == 1);
  CHECK_FALSE(second.next_before);
}

}  // namespace
}  // namespace tidegate::test
