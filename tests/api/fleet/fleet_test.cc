#include <array>

#include "api/builds/worker_process.h"
#include "api/fleet/fleet_world.h"
#include "core/text.h"
#include "core/timestamp.h"
#include "support/pypi_index.h"

namespace tidegate::test {
namespace {

struct FleetOrder {
  std::string spec;
  std::string expected_state;
  std::string id;
};

/// Forty-nine, in turn: npm allowed, Python allowed, denied, npm allowed, waiting for review.
std::vector<FleetOrder> PublishMixedOrders(World& world, PypiIndex& index) {
  std::vector<FleetOrder> orders;
  for (int i = 0; i < 49; ++i) {
    const std::string name = fmt::format("package{}", i);
    if (i % 5 == 1) {
      index.Upload({.name = name, .files = {{name + ".py", ""}}});
      orders.push_back({"pypi:" + name, "built"});
    } else if (i % 5 == 2) {
      orders.push_back({(i % 2 == 0 ? "npm:" : "pypi:") + name, "refused"});
    } else if (i % 5 == 4) {
      world.registry().Publish({.name = name, .published = FormatTimestamp(Now())});
      orders.push_back({"npm:" + name, "review"});
    } else {
      world.registry().Publish({name});
      orders.push_back({"npm:" + name, "built"});
    }
  }
  return orders;
}

/// The database itself notes each result that is ever committed.
constexpr const char* kNoteResults = R"sql(
    CREATE TABLE results (job TEXT);
    CREATE FUNCTION note_result() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN INSERT INTO results VALUES (NEW.id); RETURN NULL; END';
    CREATE TRIGGER note_result AFTER UPDATE ON jobs FOR EACH ROW WHEN (NEW.outcome != '')
      EXECUTE FUNCTION note_result())sql";

TEST_CASE("FleetFinishesFiftyBuildsOnceEachThoughAWorkerDiesAndTheDatabaseRestarts") {
  if (!FleetWorld::IsPossible()) return;
  FleetWorld first;
  first.SetPolicy("server.lease_seconds", "8");
  first.SetPolicy("server.max_queued_builds", "50");
  PypiIndex index(first.registry().server());
  HeldArchive held(first, "slow");
  std::vector<FleetOrder> orders = PublishMixedOrders(first, index);
  REQUIRE(first.Move().status == 0);
  const std::unique_ptr<Database> database = first.database.Connect();
  Must(database->ExecuteScript(kNoteResults));
  const auto count = [&](const std::string& what) {
    return Must(database->Query("SELECT count(*) FROM " + what)).at(0).Integer(0);
  };

  ServedWorld second;
  first.database.Enrol(second.home());
  const std::string token = first.Token("ci");
  const std::string reviewer = first.Token("reviewer");
  first.Start({"--workers", "0"});
  second.Start({"--workers", "0", "--policy", first.home() / "policy.toml"});
  const std::array<const ServedWorld*, 2> servers = {&first, &second};
  const auto submit = [&](const ServedWorld& server, const std::string& spec) {
    const Reply queued =
        server.Post("/v1/builds", fmt::format(R"({{"specs":["{}"]}})", spec), token);
    REQUIRE(queued.status == 202);
    return queued.json["id"].Text();
  };
  const auto outcome = [&](const ServedWorld& server, const std::string& id) {
    return server.Get("/v1/builds/" + id + "?wait_seconds=300", token).Parsed();
  };

  // The worker that is to die takes a build that cannot end, whose progress both servers show.
  const std::string slow = submit(first, "npm:slow");
  CHECK(submit(second, "npm:slow") == slow);
  WorkerProcess doomed(first, first.Member("doomed"), 2);
  REQUIRE(held.AwaitRequests(1));
  for (const ServedWorld* server : servers) {
    CHECK(Eventually([&] {
      return server->Get("/v1/builds/" + slow, token).Parsed().json["progress"]["step"].Text() !=
             "Starting";
    }));
  }
  WorkerProcess survivor(first, first.Member("survivor"), 2);
  for (std::size_t i = 0; i < orders.size(); ++i)
    orders[i].id = submit(*servers.at(i % 2), orders[i].spec);
  REQUIRE(Eventually([&] { return count("results") >= 8; }));
  doomed.Stop(SIGKILL);
  REQUIRE(Eventually([&] { return count("results") >= 16; }));

  first.database.Crash();
  for (const ServedWorld* server : servers)
    CHECK(server->Post("/v1/vet", R"({"specs":["npm:package0"]})", token).status == 503);
  held.Release();
  first.database.Start();

  orders.push_back({"npm:slow", "built", slow});
  for (const FleetOrder& order : orders) {
    const Reply ended = outcome(first, order.id);
    INFO(order.spec << ": " << ended.text << survivor.Logs());
    CHECK(ended.json["state"].Text() == order.expected_state);
    CHECK(outcome(second, order.id).text == ended.text);
  }
  CHECK(outcome(first, slow).json["attempts"].Integer() == 2);
  CHECK(count("results") == 50);
  CHECK(count("(SELECT DISTINCT job FROM results) AS once") == 50);
  CHECK(count("images") == 31);

  // An approval on one server holds on the other.
  const FleetOrder& waiting = orders.at(4);
  const std::string review = outcome(first, waiting.id).json["reviews"].Items().at(0).Text();
  const std::string ruling = fmt::format(R"({{"reviews":["{}"],"reason":"read it"}})", review);
  CHECK(VerdictOn(second, waiting.spec + "@1.0.0", token) == "review");
  CHECK(first.Post("/v1/reviews/approve", ruling, reviewer).status == 200);
  CHECK(VerdictOn(second, waiting.spec + "@1.0.0", token) == "allow");
  const std::string image = AskToInstall(second, token, waiting.spec).json["image"].Text();

  // Neither server built that image, and neither takes the registry's word for it.
  const Digest layer = Must(Digest::Parse(first.AskAs("survivor", {"image", "inspect", image})
                                              .json["layers"]
                                              .Items()
                                              .at(1)["digest"]
                                              .Text()));
  const std::string path = fmt::format("/v1/images/{}/blobs/{}", image, layer.ToString());
  CHECK(Digest::Of(first.Get(path, token).body) == layer);
  FlipBit(first.blobs.PathOf(layer));
  CHECK_CONTAINS(second.Get(path, token).body, "has been altered");
  CHECK_FALSE(Exists(second.home() / "blobs/sha256" / layer.Hex()));
  CHECK(first.AskAs("newcomer", {"image", "verify", image}).status == 1);
  FlipBit(first.blobs.PathOf(layer));
  CHECK(Digest::Of(second.Get(path, token).body) == layer);

  CHECK(survivor.Stop(SIGTERM) == 0);
  CHECK(second.Stop(SIGTERM) == 0);
  CHECK(first.Stop(SIGTERM) == 0);
  CHECK(first.Run({"audit", "verify"}).status == 0);
  CHECK_FALSE(Contains(first.Logs() + second.Logs() + survivor.Logs(), Postgres::kPassword));
}

}  // namespace
}  // namespace tidegate::test
