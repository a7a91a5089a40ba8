#include "registry-mirror/http_client.h"

#include <atomic>
#include <cstdlib>

#include "core/parallel.h"
#include "core/timestamp.h"
#include "support/catch.h"
#include "support/http_server.h"
#include "support/temp_dir.h"
#include "support/trees.h"

namespace tidegate::test {
namespace {

Result<HttpResponse> Get(HttpClient& client, const HttpServer& server, std::string_view path,
                         std::string token_env = {}) {
  const Upstream upstream{Must(Url::Parse(server.url())), std::move(token_env)};
  return client.Get(upstream, {.url = upstream.url.Below(path), .max_bytes = 100'000});
}

HttpServer::Handler Always(Response response) {
  return [response = std::move(response)](const Request&) { return response; };
}

TEST_CASE("ParallelFetchesShareAFewConnections") {
  HttpServer server;
  server.Serve("/a", "body");
  HttpClient client({});
  std::atomic<int> fetched = 0;
  const Upstream upstream{Must(Url::Parse(server.url()))};
  ParallelFor(300, 24, [&](std::size_t) {
    const auto response = client.Get(upstream, {.url = upstream.url.Below("a"), .max_bytes = 10});
    if (response && response->body == "body") ++fetched;
  });
  CHECK(fetched == 300);
  CHECK(server.connections() <= 16);
}

TEST_CASE("RetriesWaitAsLongAsTheServerAsks") {
  HttpServer server;
  std::vector<Timestamp> arrivals;
  server.Handle("/a", [&](const Request&) {
    arrivals.push_back(Now());
    return arrivals.size() > 1 ? Response{.body = "ok"}
                               : Response{.status = 429, .headers = {{"Retry-After", "2"}}};
  });
  HttpClient client({});
  CHECK(Must(Get(client, server, "a")).body == "ok");
  CHECK(arrivals.at(1) - arrivals.at(0) >= 2);
}

TEST_CASE("RetriesAreBoundedAndSpareFinalAnswers") {
  HttpServer server;
  server.Handle("/down", Always({.status = 503}));
  server.Handle("/cut", Always({.body = std::string(50'000, 'x'), .cut_off = true}));
  server.Handle("/later", Always({.status = 429, .headers = {{"Retry-After", "3600"}}}));
  server.Handle("/loop", Always({.status = 302, .headers = {{"Location", "/loop"}}}));
  server.Serve("/huge", std::string(100'001, 'x'));
  HttpClient client({.retries = 2});

  CHECK_CONTAINS(MustFail(Get(client, server, "down")).message(), "HTTP 503");
  CHECK(server.CountRequests("/down") == 3);
  CHECK_CONTAINS(MustFail(Get(client, server, "cut")).message(), "cut off");
  CHECK_CONTAINS(MustFail(Get(client, server, "later")).hint(), "3600 s");
  CHECK_CONTAINS(MustFail(Get(client, server, "loop")).message(), "redirects");
  CHECK_CONTAINS(MustFail(Get(client, server, "huge")).message(), "larger than");
  CHECK(Get(client, server, "absent").FailedWith(Code::kNotFound));
  CHECK(server.CountRequests("/absent") == 1);
}

TEST_CASE("UpstreamThatKeepsFailingIsLeftAlone") {
  HttpServer server;
  server.Handle("/down", Always({.status = 500}));
  HttpClient client({.retries = 0});
  for (int i = 0; i < 50; ++i) CHECK(Get(client, server, "down").FailedWith(Code::kUnavailable));
  CHECK(server.CountRequests() < 20);
}

TEST_CASE("StalledTransferTimesOut") {
  HttpServer server;
  server.Handle("/slow", server.Stalling());
  HttpClient client({.timeout_seconds = 1, .retries = 0});
  CHECK(Get(client, server, "slow").FailedWith(Code::kUnavailable));
}

TEST_CASE("TokenDoesNotFollowARedirectToAnotherOrigin") {
  setenv("TEST_REGISTRY_TOKEN", "s3cret", 1);  // NOLINT(concurrency-mt-unsafe): no thread yet
  HttpServer registry;
  HttpServer files;
  files.Serve("/a", "archive");
  registry.Handle("/a", Always({.status = 302, .headers = {{"Location", files.url() + "a"}}}));

  HttpClient strict({});
  CHECK_CONTAINS(MustFail(Get(strict, registry, "a")).hint(), "private_origins");
  CHECK(files.CountRequests() == 0);

  HttpClient client({.private_origins = {Must(Url::Parse(files.url())).origin()}});
  CHECK(Must(Get(client, registry, "a", "TEST_REGISTRY_TOKEN")).body == "archive");
  CHECK(registry.requests().back().headers.at("authorization") == "Bearer s3cret");
  CHECK_FALSE(files.requests().at(0).headers.contains("authorization"));
}

TEST_CASE("OfflineClientSendsNothing") {
  HttpServer server;
  HttpClient client({.offline = true});
  CHECK_CONTAINS(MustFail(Get(client, server, "a")).hint(), "--offline");
  CHECK(server.connections() == 0);
}

TEST_CASE("RequestsGoThroughTheConfiguredProxy") {
  const HttpServer registry;
  HttpServer proxy;
  proxy.Serve(registry.url() + "a", "from the proxy");
  HttpClient client({.proxy = proxy.url()});
  CHECK(Must(Get(client, registry, "a")).body == "from the proxy");
  CHECK(registry.connections() == 0);
}

TEST_CASE("CertificateMustComeFromATrustedAuthority") {
  const TempDir folder;
  REQUIRE(RunTool("openssl",
                  {"req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key.pem", "-out",
                   "cert.pem", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"},
                  folder.path())
              .status == 0);
  HttpServer server(Slurp(folder / "key.pem"), Slurp(folder / "cert.pem"));
  server.Serve("/a", "body");
  HttpClient stranger({});
  CHECK_CONTAINS(MustFail(Get(stranger, server, "a")).hint(), "ca_file");
  HttpClient trusting({.ca_file = folder / "cert.pem"});
  CHECK(Must(Get(trusting, server, "a")).body == "body");
}

}  // namespace
}  // namespace tidegate::test
