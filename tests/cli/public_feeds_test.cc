#include <future>
#include <thread>

#include "core/text.h"
#include "gate/feeds/feeds.h"
#include "gate/policy.h"
#include "support/archives.h"
#include "support/catch.h"
#include "support/http_server.h"
#include "support/served_world.h"

namespace tidegate::test {
namespace {

/// A stand-in for OSV's bucket, laid out as its exporter does.
class Bucket {
 public:
  /// `members` go into the record, which names the npm package unless they say what it affects.
  void Publish(const std::string& id, int day, std::string_view name, std::string members = {}) {
    if (members.empty()) {
      members =
          fmt::format(R"("affected":[{{"package":{{"ecosystem":"npm","name":"{}"}}}}])", name);
    }
    const std::string date = fmt::format("2026-01-{:02}T10:00:00.123456789Z", day);
    records_[id] = {date, fmt::format(R"({{"id":"{}","modified":"{}",{}}})", id, date, members)};
    Export();
  }
  void Remove(const std::string& id) {
    records_.erase(id);
    Export();
  }
  void Export() {
    std::string list;
    std::vector<Member> members;
    for (const auto& [id, record] : records_) {
      list += fmt::format("{},{}\n", record.first, id);
      members.push_back({id + ".json", record.second});
      server.Serve("/npm/" + id + ".json", record.second);
    }
    zip = MakeArchive(members, Format::kZip);
    server.Serve("/npm/modified_id.csv", list);
    server.Serve("/npm/all.zip", zip);
  }
  void GoDown() {
    for (const char* path : {"/npm/all.zip", "/npm/modified_id.csv"})
      server.Handle(path, [](const Request& /*request*/) { return Response{.status = 503}; });
  }
  /// Each is a HEAD and a GET, and a refresh by the list of changes is a HEAD alone.
  std::size_t ZipRequests() const { return server.CountRequests("/npm/all.zip"); }

  HttpServer server;
  std::string zip;

 private:
  std::map<std::string, std::pair<std::string, std::string>> records_;
};

/// A world whose policy uses a bucket in which the package `evil` is malware.
struct FedWorld : ServedWorld {
  FedWorld() {
    SetPolicy("feeds.public_url", "'" + bucket.server.url() + "'");
    SetPolicy("feeds.public", "true");
    bucket.Publish("MAL-1", 1, "evil");
    for (const char* name : {"evil", "good", "later"}) registry().Publish({name});
  }

  Reply Vet(const std::string& name) const { return Ask({"vet", "npm:" + name}); }
  std::string Hook(const std::string& name, const char* deadline = "60") const {
    return Run({"hook", "claude", "--deadline", deadline},
               R"({"tool_name":"Bash","tool_input":{"command":"npm i )" + name + R"("}})")
        .out;
  }
  Path feed() const { return FeedPath(home() / "feeds", "public-npm"); }
  void LetPass(std::int64_t hours) const {
    if (Exists(feed())) {
      Must(Must(Database::Open(feed()))
               ->Execute("UPDATE feed SET updated_at = updated_at - ?", {hours * kSecondsPerHour}));
    }
    const Path attempt = home() / "feeds/public-npm.attempt";
    last_write_time(attempt, last_write_time(attempt) - std::chrono::hours(hours));
  }

  Bucket bucket;
};

constexpr std::string_view kNeverFetched = "the feed 'public-npm' has never been fetched";

TEST_CASE("WithNoPolicyAtAllThePublicFeedIsFetchedOnFirstUse") {
  FedWorld world;
  const auto run = [&](std::vector<std::string> arguments) {
    Command command = world.CommandFor(std::move(arguments));
    command.environment = {"TIDEGATE_HOME=" + world.scratch("empty").string(),
                           "TIDEGATE_PUBLIC_FEEDS=" + world.bucket.server.url()};
    return Must(RunProcess(command));
  };
  CHECK(run({"image", "ls"}).status == 0);
  CHECK(run({"feeds", "status"}).status == 0);
  CHECK(world.bucket.server.CountRequests() == 0);

  for (int i = 0; i < 2; ++i) {
    const ProcessOutput vet = run({"vet", "--names-only", "npm:evil"});
    CHECK(vet.status == 1);
    CHECK_CONTAINS(vet.out, "MAL-1 (malware)");
    CHECK_CONTAINS(vet.out, "Used the built-in lists and public-npm.");
  }
  CHECK(world.bucket.server.CountRequests() == 2);
}

TEST_CASE("ThePolicyOutranksTheVariableThatTurnsPublicFeedsOff") {
  CHECK(Must(Policy::Parse("")).feeds.sources.empty());
  const FeedSettings feeds = Must(Policy::Parse("feeds.public = true")).feeds;
  REQUIRE(feeds.sources.size() == 3);
  CHECK(feeds.sources[0].url.ends_with("/osv-vulnerabilities/npm/all.zip"));
  CHECK(feeds.sources[1].url.ends_with("/osv-vulnerabilities/PyPI/all.zip"));
  CHECK(feeds.sources[2].url.ends_with("/osv-vulnerabilities/Debian/all.zip"));
  CHECK_CONTAINS(MustFail(Policy::Parse("feeds.public_url = 'http://osv.example'")).message(),
                 "feeds.public_url: http://osv.example is plain http");
}

TEST_CASE("PublicFeedIsRefreshedByItsListOfChanges") {
  FedWorld world;
  Bucket& bucket = world.bucket;
  for (const char* name : {"moved", "withdrawn", "gone", "kept", "not a name"})
    bucket.Publish("MAL-" + ReplaceAll(name, " ", "-"), 5, name);
  CHECK(world.Vet("later").status == 0);

  // Dated before the newest stored record, as one that reaches the export late is.
  bucket.Publish("MAL-2", 2, "later");
  bucket.Publish("MAL-moved", 6, "elsewhere");
  bucket.Publish("MAL-withdrawn", 6, "", R"("withdrawn":"2026-01-06T00:00:00Z")");
  bucket.Remove("MAL-gone");
  CHECK(world.Vet("later").status == 0);
  world.LetPass(GENERATE(7, 10 * 24));
  CHECK(world.Vet("later").RulesOf("later") == "malware:deny");
  CHECK(bucket.ZipRequests() == 3);
  CHECK(bucket.server.CountRequests(".json") == 3);

  const Reply all = world.Ask({"vet", "--names-only", "npm:moved", "npm:elsewhere", "npm:withdrawn",
                               "npm:gone", "npm:kept"});
  for (const char* name : {"elsewhere", "kept"}) CHECK(all.RulesOf(name) == "malware:deny");
  for (const char* name : {"moved", "withdrawn", "gone"}) CHECK(all.RulesOf(name).empty());
  CHECK_CONTAINS(world.Run({"feeds", "update", "public-npm"}).out, "unchanged");
}

TEST_CASE("ListOfChangesThatCannotBeUsedMeansTheWholeFeedAgain") {
  FedWorld world;
  CHECK(world.Vet("later").status == 0);
  world.bucket.Publish("MAL-2", 2, "later");
  world.bucket.server.Serve(
      "/npm/modified_id.csv",
      GENERATE("", "\n", "<html>\n", "2026-01-02T10:00:00Z,MAL-", "2026-01-02T10:00:00Z,../x\n",
               "2026-01-02T10:00:00Z,MAL-9\n"));
  world.LetPass(7);
  CHECK(world.Vet("later").RulesOf("later") == "malware:deny");
  CHECK(world.Vet("evil").RulesOf("evil") == "malware:deny");
}

TEST_CASE("FeedFileOfTheFirstReleaseOpensAndIsReplacedWhole") {
  FedWorld world;
  CHECK(world.Vet("good").status == 0);
  Must(Must(Database::Open(world.feed()))->Execute("DROP TABLE unused"));
  CHECK(world.Vet("evil").RulesOf("evil") == "malware:deny");
  world.bucket.Publish("MAL-2", 2, "later");
  world.LetPass(7);
  CHECK(world.Vet("later").RulesOf("later") == "malware:deny");
}

TEST_CASE("ServerWorksAndIsHealthyWithoutAPublicFeedThatItNeverReached") {
  FedWorld world;
  world.bucket.GoDown();
  const std::string token = world.Token("agent");
  world.Start();
  // The scheduled refresh asks for npm's feed, and then for this.
  for (int i = 0; i < 600 && world.bucket.server.CountRequests("/PyPI/") == 0; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  const Reply reply = world.Post("/v1/vet", R"({"specs":["npm:good"]})", token);
  CHECK(reply.json["verdict"].Text() == "allow");
  CHECK_CONTAINS(reply.text, kNeverFetched);
  CHECK(world.Get("/healthz").Parsed().json["status"].Text() == "ok");
}

TEST_CASE("OneMalformedPublicRecordDoesNotCostTheOthers") {
  FedWorld world;
  world.bucket.Publish("GHSA-odd", 1, "", R"("affected":{})");
  CHECK(world.Vet("evil").RulesOf("evil") == "malware:deny");
}

TEST_CASE("MachineThatNeverReachedThePublicFeedGoesOnAndSaysSo") {
  FedWorld world;
  world.SetPolicy("network.timeout_seconds", "1");
  world.bucket.server.Handle("/npm/all.zip", world.bucket.server.Stalling());
  const Reply first = world.Vet("good");
  CHECK(first.status == 0);
  CHECK(first.json["lists"]["built_in_only"].IsTrue());
  CHECK_CONTAINS(first.json["notes"].Strings().at(0), kNeverFetched);

  world.Depend({{"good"}});
  for (const char* command : {"vet", "build", "build", "audit"}) {
    INFO(command);
    const ProcessOutput output = world.Run({command});
    CHECK_CONTAINS(output.out + output.err, kNeverFetched);
  }
  CHECK(world.CountImages() == 1);
  CHECK(world.bucket.ZipRequests() == 1);
  CHECK_CONTAINS(world.Run({"doctor"}).out, kNeverFetched);
  const std::string call =
      R"({"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}})"
      "\n"
      R"({"jsonrpc":"2.0","id":2,"method":"tools/call","params":)"
      R"({"name":"check_packages","arguments":{"packages":["npm:good"]}}})";
  CHECK_CONTAINS(world.Run({"mcp"}, call + "\n").out, kNeverFetched);

  world.bucket.Export();
  world.LetPass(2);
  const Reply later = world.Vet("evil");
  CHECK(later.status == 1);
  CHECK_FALSE(later.json["notes"]);
}

TEST_CASE("OfflineAsksForNoPublicFeed") {
  const FedWorld world;
  const Reply reply = world.Ask({"vet", "--offline", "--names-only", "npm:good"});
  CHECK(reply.status == 0);
  CHECK_CONTAINS(reply.text, "has never been fetched (tidegate is offline)");
  CHECK(world.bucket.server.CountRequests() == 0);
  CHECK(world.Vet("evil").status == 1);
}

TEST_CASE("PublicFeedBlocksOnlyWhenStaleAndOutOfReach") {
  FedWorld world;
  CHECK(world.Vet("good").status == 0);
  world.bucket.GoDown();
  world.LetPass(24);
  CHECK(world.Vet("good").status == 0);
  CHECK(world.Vet("evil").status == 1);

  world.LetPass(9 * 24);
  const Reply stale = world.Vet("good");
  CHECK(stale.status == 4);
  CHECK_CONTAINS(stale.FindingOf("good")["message"].Text(), "it could not be refreshed");
  CHECK(world.Ask({"vet", "--names-only", "pypi:requests"}).status == 0);

  world.bucket.Export();
  world.LetPass(1);
  CHECK(world.Vet("good").status == 0);
}

TEST_CASE("DamagedOrDeletedPublicFeedIsFetchedAgainOrElseBlocks") {
  FedWorld world;
  CHECK(world.Vet("good").status == 0);
  const auto spoil = [&, is_deleted = GENERATE(false, true)] {
    std::filesystem::resize_file(world.feed(), 50);
    if (is_deleted) std::filesystem::remove_all(world.feed().parent_path());
  };
  spoil();
  CHECK(world.Vet("evil").RulesOf("evil") == "malware:deny");
  spoil();
  world.bucket.GoDown();
  CHECK(world.Vet("good").status == 4);
}

TEST_CASE("PublicFeedCanBeCarriedInByHand") {
  FedWorld world;
  WriteFile(world.scratch("all.zip"), world.bucket.zip);
  world.bucket.GoDown();
  CHECK(world.Ask({"feeds", "import", world.scratch("all.zip"), "--name", "public-npm"}).status ==
        0);
  CHECK(world.Vet("evil").RulesOf("evil") == "malware:deny");
  CHECK(world.bucket.server.CountRequests() == 0);
}

TEST_CASE("SimultaneousFirstCommandsShareOneDownload") {
  const FedWorld world;
  CHECK(world.Ask({"image", "ls"}).status == 0);
  std::vector<std::future<ProcessOutput>> commands(4);
  for (auto& command : commands)
    command = std::async(std::launch::async, [&] { return world.Run({"vet", "npm:evil"}); });
  for (auto& command : commands) CHECK(command.get().status == 1);
  CHECK(world.bucket.ZipRequests() == 2);
}

TEST_CASE("FirstDownloadOutlivesTheHookThatStartedIt") {
  FedWorld world;
  std::promise<void> release;
  const auto requests = std::make_shared<std::atomic<int>>(0);
  world.bucket.server.Handle("/npm/all.zip",
                             [zip = world.bucket.zip, requests,
                              released = release.get_future().share()](const Request& /*request*/) {
                               if (++*requests > 1) released.wait();
                               return Response{.body = zip};
                             });
  CHECK_CONTAINS(world.Hook("good", "5"), "there was no verdict within 5 seconds");
  CHECK_CONTAINS(world.Hook("good"), "the feed 'public-npm' is still being fetched");
  release.set_value();
  CHECK_CONTAINS(world.Hook("evil"), "MAL-1");
  CHECK(world.Hook("good").empty());
  CHECK(*requests == 2);
}

TEST_CASE("HookDoesNotWaitToRefreshAFeedThatIsStillGood") {
  FedWorld world;
  CHECK(world.Vet("good").status == 0);
  world.bucket.Publish("MAL-2", 2, "later");
  std::promise<void> release;
  world.bucket.server.Handle("/npm/modified_id.csv",
                             [released = release.get_future().share()](const Request& /*request*/) {
                               released.wait();
                               return Response{.status = 404};
                             });
  world.LetPass(7);
  CHECK(world.Hook("later").empty());
  for (int i = 0; i < 600 && world.bucket.server.CountRequests("modified_id") == 0; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  release.set_value();
  // The update holds this until it ends.
  Must(LockPath(world.home() / "feeds/public-npm.attempt", LockMode::kExclusive));
  CHECK(world.Ask({"vet", "--offline", "--names-only", "npm:later"}).status == 1);
}

TEST_CASE("ServerJudgesItsFirstRequestByThePublicFeed") {
  FedWorld world;
  const std::string token = world.Token("agent");
  world.Start();
  CHECK(world.Post("/v1/vet", R"({"specs":["npm:evil"]})", token).RulesOf("evil") ==
        "malware:deny");
}

}  // namespace
}  // namespace tidegate::test
