#include <algorithm>
#include <csignal>

#include "api/serving.h"
#include "api/web/pages.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "store/store.h"
#include "support/outside_data.h"
#include "trustgraph/graph_json.h"

namespace tidegate::test {
namespace {

bool HasBrowser() {
  return Needs(FindProgram("chromium") && FindProgram("chromedriver") && FindProgram("python3"),
               "chromium, chromedriver and python3");
}

/// Runs a function of stories.py.
void InBrowser(const World& world, std::vector<std::string> story) {
  story.insert(story.begin(), {"-B", World::Program().parent_path() / "tests/web/stories.py"});
  Command command = world.CommandFor(std::move(story));
  command.program = FindProgram("python3").value();
  command.directory = "/";
  const ProcessOutput output = Must(RunProcess(command, "", 500));
  INFO(output.err);
  REQUIRE(output.status == 0);
}

Reply BuildWithoutScripts(const ServedWorld& world, const std::string& token, const char* spec) {
  return world.Post("/v1/builds",
                    fmt::format(R"({{"specs":["{}"],"scripts":"skip","wait_seconds":300}})", spec),
                    token);
}

TEST_CASE("PageLetsAReviewerReadTheEvidenceAndApproveSoThatTheBuildPasses") {
  if (!HasBrowser()) return;
  ServedWorld world;
  world.registry().Publish({"ua-reader"});
  world.registry().Publish({"ua-reader",
                            "1.0.1",
                            R"("scripts":{"preinstall":"node greet.js"})",
                            {},
                            "2020-02-01T00:00:00.000Z"});
  const std::string agent = world.Token("agent");
  world.Start();
  REQUIRE(BuildWithoutScripts(world, agent, "npm:ua-reader@1.0.1").json["state"].Text() ==
          "review");

  InBrowser(world, {"approve", world.url(), agent, world.Token("reviewer")});
  CHECK(BuildWithoutScripts(world, agent, "npm:ua-reader@1.0.1").json["state"].Text() == "built");
  CHECK_CONTAINS(world.Run({"review", "decisions"}).out, "token:reviewer-2");
}

TEST_CASE("PageLetsAReviewerRejectRevokeAndDecideOnDownloads") {
  if (!HasBrowser()) return;
  ServedWorld world;
  world.EnforceNameRules();
  world.registry().Publish({"qzx-tool"});
  REQUIRE(world.Run({"vet", "npm:qzx-tool"}).status == 3);
  const Store store = Must(Store::Open(world.home()));
  Must(
      store.reviews().Enqueue({{"npm", "fetcher", "script-network", "1.0.0", "its hash", "seen"}}));
  const std::string fetch = "seen fetch https://files.example/";
  for (const char* name : {"fetches", "passes", "skips"}) {
    Must(store.reviews().Enqueue(
        {{"npm", name, "script-network", "1.0.0", "its hash", fetch}, "or `review skip`"}));
  }
  const std::string download = "https://files.example/tool.gz";
  const std::string sha256 = Digest::Of("tool").Hex();
  world.Start();

  InBrowser(world,
            {"reject_revoke_and_pin", world.url(), world.Token("reviewer"), download, sha256});
  const std::vector<Decision> decisions = Must(store.reviews().Decisions());
  REQUIRE(decisions.size() == 5);
  CHECK(decisions[0].approved);
  CHECK_CONTAINS(decisions[0].key.detail, sha256 + " " + download);
  CHECK(decisions[1].key.detail == fetch);
  CHECK(decisions[2].key.detail == "seen");
  CHECK_FALSE(decisions[3].approved);
  CHECK(decisions[3].reason == "nobody knows it");
  CHECK(decisions[4].key.detail == "skip");
  CHECK(VerdictOn(world, "npm:qzx-tool") == "review");
}

TEST_CASE("PageAndGraphFileShowHostileTextAsText") {
  if (!HasBrowser()) return;
  const std::string hostile =
      std::string("</script><img src=x onerror=window.ran=1><!--<script>\x1b[2J\"'{}") +
      "\xe2\x80" + "\xae";
  const std::string fields = fmt::format(
      R"("description":{0},"license":{0},"author":"eve\u202e&lt;b&gt;","scripts":{{"install":{0}}})",
      Json(hostile).Compact());
  ServedWorld world;
  world.registry().Publish({"plain"});
  // A command named node makes each wait, after its archive has been read.
  for (const char* name : {"odd-one", "odd-two"})
    world.registry().Publish({name, "1.0.0", fields + R"(,"bin":{"node":"a.js"})", {{"a.js", ""}}});
  world.SetPolicy("rules.shadowed-command", R"("review")");
  REQUIRE(world.Run({"build", "npm:odd-one", "npm:odd-two", "--scripts=skip"}).status == 3);
  REQUIRE(world.Run({"review", "approve", "npm:odd-one", "--reason", hostile}).status == 0);
  const std::string before = world.Build({"npm:plain"});
  const std::string after = world.Build({"npm:plain", "npm:odd-one", "--scripts=skip"});
  const std::string token = world.Token("reviewer");
  world.Start();
  const Path file = world.scratch("graph.html");
  WriteFile(file, api::GraphPage(world.Get("/v1/images/" + after + "/graph", token).body));

  InBrowser(world, {"read_hostile_text", world.url(), token, before, after, file});
}

TEST_CASE("PageDrawsOnlyThePathsAskedForAmongAThousandPackages") {
  if (!HasBrowser()) return;
  constexpr std::size_t kPackages = 1000;
  trust::Graph ring{.origin = {"ring"}};
  for (std::size_t i = 0; i < kPackages; ++i) {
    trust::Package& package =
        ring.packages.emplace_back(Subject(npm::kEcosystem, fmt::format("p{}", i), "1.0.0"));
    package.is_direct = i % 500 == 0;
    package.dependencies = {(i + 1) % kPackages};
  }
  ring.packages[3].scripts = {{"install", "true"}};
  const World world;
  WriteFile(world.scratch("ring.html"), api::GraphPage(trust::ToJson(ring).Compact()));
  InBrowser(world, {"explore", world.scratch("ring.html")});
}

/// Each way in which a page can make a browser send a request to the server at GATE.
constexpr const char* kOtherSite = R"html(<!doctype html>
<body onload="start()"><h1></h1><a href="GATE/">the page</a>
<img src="GATE/npm/left"><script src="GATE/healthz"></script>
<iframe src="GATE/web/icon.svg"></iframe><iframe name="answer"></iframe>
<form method="post" enctype="text/plain" target="answer" action="GATE/v1/reviews/approve">
<input name='{"reviews":["npm:qzx-tool"],"reason":"' value='"}'></form>
<script>
async function start() {
  await fetch("GATE/v1/vet", {method: "POST", mode: "no-cors", body: '{"specs":["npm:left"]}'});
  await fetch("GATE/v1/images", {headers: {Authorization: "Bearer x"}}).catch(() => {});
  document.getElementsByName("answer")[0].onload = () => document.querySelector("h1").append("all sent");
  document.forms[0].submit();
}
</script>)html";

TEST_CASE("PageOfAnotherSiteIsRefusedInTheBrowserOfASignedInReviewer") {
  if (!HasBrowser()) return;
  ServedWorld world;
  world.EnforceNameRules();
  world.registry().Publish({"qzx-tool"});
  REQUIRE(world.Run({"vet", "npm:qzx-tool"}).status == 3);
  world.Start();
  HttpServer other;
  other.Handle("/", [page = ReplaceAll(kOtherSite, "GATE", world.url())](const Request&) {
    return Response{.body = page, .headers = {{"Content-Type", "text/html"}}};
  });
  InBrowser(world, {"visit_other_site", world.url(), world.Token("reviewer"),
                    ReplaceAll(other.url(), "127.0.0.1", "localhost")});

  REQUIRE(world.Stop(SIGTERM) == 0);
  const std::string logs = world.Logs();
  std::map<std::string, std::int64_t> statuses;
  for (const std::string_view line : Words(logs, "\n")) {
    const JsonDocument entry = Must(JsonDocument::Parse(line));
    std::int64_t& status = statuses[entry["path"].Text()];
    status = std::max(status, entry["status"].Integer().value_or(0));
  }
  for (const char* path :
       {"/npm/left", "/healthz", "/web/icon.svg", "/v1/reviews/approve", "/v1/vet", "/v1/images"}) {
    INFO(path << "\n" << logs);
    CHECK(statuses[path] == 403);
  }
  CHECK(world.registry().server().CountRequests("left") == 0);
}

TEST_CASE("PageRunsOnlyItsOwnScriptsAndCannotBeFramed") {
  ServedWorld world;
  world.Start();
  const std::string policy = world.Get("/").headers["content-security-policy"];
  for (const char* directive : {"default-src 'none'", "script-src 'sha256-",
                                "frame-ancestors 'none'", "require-trusted-types-for 'script'"})
    CHECK_CONTAINS(policy, directive);
  CHECK_FALSE(Contains(policy, "unsafe"));

  const std::string tag = world.Get("/web/console.js").headers["etag"];
  CHECK(world.Send({.path = "/web/console.js", .headers = {{"If-None-Match", tag}}}).status == 304);
  CHECK(world.Send({.path = "/web/style.css", .headers = {{"If-None-Match", tag}}}).status == 200);
}

}  // namespace
}  // namespace tidegate::test
