#include <csignal>

#include "api/server/authentication.h"
#include "api/server/server.h"
#include "api/serving.h"
#include "api/settings.h"
#include "core/text.h"
#include "store/database.h"

namespace tidegate::test {
namespace {

std::string SamplePathOf(std::string_view pattern) {
  std::string path;
  for (const std::string_view segment : Words(pattern, "/"))
    path += segment.starts_with('{') ? "/sample" : fmt::format("/{}", segment);
  return pattern.ends_with('/') ? path + "/" : path;
}

/// Stated apart from the table of routes, so that a slip in either shows.
int LeastRankFor(std::string_view method, std::string_view path) {
  if (path == "/v1/reload") return 4;
  if (path.starts_with("/v1/reviews/") && method == "POST") return 3;
  if (path == "/v1/log") return 3;
  if (path == "/v1/vet" || path == "/v1/openapi.json" || path.starts_with("/v1/registries/"))
    return 0;
  return path.starts_with("/v1/") || path == "/metrics" ? 1 : 0;
}

TEST_CASE("EveryRouteAdmitsExactlyTheRolesThatItShould") {
  ServedWorld world;
  const std::vector<std::string> tokens = {"", world.Token("agent"), world.Token("ci"),
                                           world.Token("reviewer"), world.Token("admin")};
  world.Start();
  for (const api::Route& route : api::AllRoutes()) {
    Call call{std::string(route.method), SamplePathOf(route.pattern), "tg_wrong",
              route.max_body_bytes > 0 ? "{}" : ""};
    INFO(call.method << " " << call.path);
    CHECK(world.Send(call).status == 401);
    for (int rank = 0; const std::string& token : tokens) {
      call.token = token;
      const int status = world.Send(call).status;
      INFO("rank " << rank << ", status " << status);
      if (rank++ >= LeastRankFor(call.method, call.path)) {
        CHECK((status != 401 && status != 403 && status != 500));
      } else {
        CHECK(status == (token.empty() ? 401 : 403));
      }
    }
  }
  CHECK(world.Post("/v1/builds", R"({"specs":["npm:a"],"tags":["prod"]})", tokens[1]).status ==
        403);
  CHECK(world.Post("/v1/builds", R"({"specs":["npm:a"],"tags":["prod"]})", tokens[2]).status < 300);
}

TEST_CASE("TokenIsStoredHashedAndEndsAtOnceWhenRevokedOrExpired") {
  ServedWorld world;
  world.Start();
  const std::string token = world.Token("agent");
  CHECK(world.Get("/v1/images", token).status == 200);
  const std::string basic(
      Trim(RunTool("sh", {"-c", "printf 'pip:%s' $0 | base64 -w0", token}).out));
  CHECK(
      world.Send({.path = "/v1/images", .headers = {{"Authorization", "Basic " + basic}}}).status ==
      200);
  CHECK(world.Run({"token", "create", "agent-1"}).status == 2);
  CHECK(world.Run({"token", "revoke", "agent-1"}).status == 0);
  CHECK(world.Get("/healthz", token).status == 401);
  CHECK_CONTAINS(world.Run({"token", "ls"}).out, "revoked");

  const std::string brief =
      world.Ask({"token", "create", "brief", "--expires", "1d"}).json["token"].Text();
  CHECK(world.Get("/healthz", brief).status == 200);
  Must(Must(Database::Open(world.home() / "ledger.sqlite"))
           ->Execute("UPDATE tokens SET expires_at = 1"));
  CHECK(world.Get("/healthz", brief).status == 401);

  CHECK(world.Stop(SIGTERM) == 0);
  CHECK_CONTAINS(world.Logs(), R"("caller":"token:agent-1")");
  CHECK_FALSE(Contains(world.Logs(), token));
  CHECK(RunTool("grep", {"-r", token, world.home()}).status == 1);
}

TEST_CASE("HostAndOriginMustBeTheServersOwn") {
  ServedWorld world;
  world.SetPolicy("server.hosts", R"(["Gate.example"])");
  world.Start();
  const auto status_with = [&](const std::string& name, const std::string& value) {
    return world.Send({.path = "/healthz", .headers = {{name, value}}}).status;
  };
  for (const char* host : {"localhost:1", "[::1]:80", "gate.EXAMPLE"})
    CHECK(status_with("Host", host) == 200);
  for (const char* host : {"other.example", "127.0.0.1.other.example", "localhost:1/x"})
    CHECK(status_with("Host", host) == 421);
  CHECK(status_with("Origin", world.url()) == 200);
  CHECK(status_with("Origin", "https://page.example") == 403);
  CHECK(status_with("Origin", "null") == 403);
  CHECK(status_with("X-Forwarded-For", "192.0.2.1") == 401);
}

TEST_CASE("AnotherSiteMayOnlyLinkToThePage") {
  ServedWorld world;
  world.Start();
  const auto status_of = [&](const char* path, const char* site, const char* destination) {
    return world
        .Send(
            {.path = path, .headers = {{"Sec-Fetch-Site", site}, {"Sec-Fetch-Dest", destination}}})
        .status;
  };
  for (const char* site : {"cross-site", "same-site"}) {
    CHECK(status_of("/", site, "document") == 200);
    CHECK(status_of("/", site, "iframe") == 403);
    CHECK(status_of("/web/console.js", site, "script") == 403);
    CHECK(status_of("/healthz", site, "document") == 403);
    CHECK(status_of("/npm/left", site, "image") == 403);
  }
  CHECK(status_of("/healthz", "same-origin", "empty") == 200);
  CHECK(status_of("/healthz", "none", "document") == 200);
  CHECK(world.registry().server().CountRequests() == 0);
}

TEST_CASE("BehindAProxyEveryRequestButForThePageNeedsAToken") {
  ServedWorld world;
  world.SetPolicy("server.proxy_url", R"("https://gate.example")");
  world.Start();
  CHECK(world.Post("/v1/vet", R"({"specs":["npm:a"]})").status == 401);
  CHECK(world.Get("/").status == 200);
  CHECK(world.Get("/web/console.js").status == 200);
  CHECK(world.Get("/web/../healthz").status == 401);
  CHECK(world
            .Send({.path = "/healthz",
                   .token = world.Token("agent"),
                   .headers = {{"Host", "gate.example"}}})
            .status == 200);
}

TEST_CASE("OffLoopbackNeedsTlsOrAProxyAndAlwaysAToken") {
  const api::Exposure open{.is_loopback = false};
  CHECK_CONTAINS(MustFail(open.CheckSafe({})).message(), "needs TLS");
  Must(open.CheckSafe(
      Must(api::ServerSettings::Parse("server.proxy_url = 'https://gate.example'"))));

  const api::Snapshot snapshot{.settings = std::make_shared<api::ServerSettings>()};
  api::Request request{.headers = {{"host", "localhost"}}};
  CHECK(api::Authenticate(snapshot, {.has_tls = true}, request).value().status == 401);
}

TEST_CASE("ServesTlsFromCertificateAndKeyFiles") {
  ServedWorld world;
  REQUIRE(RunTool("openssl",
                  {"req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key.pem", "-out",
                   "cert.pem", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"},
                  world.home())
              .status == 0);
  world.SetPolicy("server.tls_certificate", R"("cert.pem")");
  world.SetPolicy("server.tls_key", R"("cert.pem")");
  CHECK(world.Run({"serve", "--listen", "127.0.0.1:0"}).status == 2);
  world.SetPolicy("server.tls_key", R"("key.pem")");
  world.Start();
  REQUIRE(world.url().starts_with("https://"));
  const Url url = Must(Url::Parse(world.url() + "/healthz"));
  HttpClient client({.ca_file = world.home() / "cert.pem"});
  Must(client.Get({url}, {.url = url, .max_bytes = 4096}));
}

TEST_CASE("EachTokenHasItsOwnRate") {
  ServedWorld world;
  world.SetPolicy("server.requests_per_second", "1");
  const std::string hasty = world.Token("agent");
  const std::string calm = world.Token("agent");
  world.Start();
  Served last;
  for (int i = 0; i < 1000 && last.status != 429; ++i) last = world.Get("/healthz", hasty);
  CHECK(last.status == 429);
  CHECK(last.headers["retry-after"] == "1");
  CHECK(world.Get("/healthz", calm).status == 200);
}

}  // namespace
}  // namespace tidegate::test
