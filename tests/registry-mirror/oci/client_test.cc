#include "registry-mirror/oci/client.h"

#include <sys/stat.h>

#include <atomic>
#include <cstdlib>

#include "core/json_writer.h"
#include "core/parallel.h"
#include "core/text.h"
#include "registry-mirror/http_client.h"
#include "support/catch.h"
#include "support/http_server.h"
#include "support/oci_registry.h"

namespace tidegate::test {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): no request is under way while one is made or destroyed.
/// Points $DOCKER_CONFIG at a file of its own, and puts its folder first on $PATH, while it lives.
class DockerConfig {
 public:
  explicit DockerConfig(std::string_view json) : path_(GetEnv("PATH").value_or("")) {
    WriteFile(folder_ / "config.json", json);
    setenv("DOCKER_CONFIG", folder_.path().c_str(), 1);
    setenv("PATH", (folder_.path().string() + ":" + path_).c_str(), 1);
  }
  DockerConfig(const DockerConfig&) = delete;
  DockerConfig& operator=(const DockerConfig&) = delete;
  ~DockerConfig() {
    unsetenv("DOCKER_CONFIG");
    setenv("PATH", path_.c_str(), 1);
  }
  const Path& folder() const { return folder_.path(); }

 private:
  TempDir folder_;
  std::string path_;
};
// NOLINTEND(concurrency-mt-unsafe)

std::string LoginConfig(std::string_view login) {
  return fmt::format(R"({{"auths": {{"https://r.example/v2/": {{"auth": "{}"}}}}}})",
                     ToBase64(login));
}

oci::Client ClientOf(HttpClient& http, const std::string& url) {
  return {http, {Must(Url::Parse(url))}, Must(oci::Reference::Parse("r.example/app"))};
}

std::string AuthorizationOf(Request request) {
  return request.headers["authorization"];
}

/// A registry that redirects holders of a token to a file server, and the realm that gives tokens.
struct TokenRegistry {
  TokenRegistry() {
    realm.Handle("/token", [this](const Request& request) {
      if (AuthorizationOf(request) != "Basic " + ToBase64("me:hunter2")) return Response{401};
      return Response{.body = fmt::format(R"({{"token": "t{}"}})", generation.load())};
    });
    registry.Handle("/v2/app/blobs/" + blob.ToString(), [this](const Request& request) {
      if (AuthorizationOf(request) == fmt::format("Bearer t{}", generation.load())) {
        return Response{307, "", {{"Location", files.url() + "blob"}}};
      }
      return Response{401,
                      R"({"errors": [{"code": "UNAUTHORIZED"}]})",
                      {{"WWW-Authenticate", "Bearer realm=\"" + realm.url() + "token\""}}};
    });
    files.Serve("/blob", "{}");
  }
  NetworkSettings Network() const {
    return {.retries = 0,
            .private_origins = {Must(Url::Parse(realm.url())).origin(),
                                Must(Url::Parse(files.url())).origin()}};
  }

  Digest blob = Digest::Of("{}");
  std::atomic<int> generation = 0;
  HttpServer realm;
  HttpServer files;
  HttpServer registry;
};

}  // namespace

TEST_CASE("OciClientPushesAndPullsWithAPasswordAndRefusesAlteredBytes") {
  if (!OciRegistry::IsInstalled()) return;
  const OciRegistry registry(OciRegistry::Access::kBasicAuth);
  HttpClient http({.retries = 0});
  const std::string bytes(3 << 20, 'x');
  const Digest digest = Digest::Of(bytes);
  {
    const DockerConfig wrong(LoginConfig("tester:hunter2"));
    const Error error = MustFail(ClientOf(http, registry.url()).HasBlob(digest));
    CHECK_CONTAINS(error.hint(), "docker login r.example");
    CHECK(!Contains(error.message(), "hunter2"));
  }
  const DockerConfig config(LoginConfig(OciRegistry::kLogin));
  const oci::Client client = ClientOf(http, registry.url());
  CHECK(client.ReadBlob(digest, bytes.size()).FailedWith(Code::kNotFound));
  CHECK(Must(client.PutBlob(digest, Content(bytes))));
  CHECK(!Must(client.PutBlob(digest, Content(bytes))));
  CHECK((Must(client.ReadBlob(digest, bytes.size())) == bytes));
  CHECK(client.ReadBlob(digest, bytes.size() - 1).FailedWith(Code::kIntegrity));
  CHECK(!client.PutBlob(Digest::Of("other"), Content(bytes)));

  const oci::Manifest manifest{
      std::string(oci::kManifestType),
      fmt::format(
          R"({{"schemaVersion":2,"config":{{"mediaType":"{}","digest":"{}","size":{}}},"layers":[]}})",
          oci::kConfigType, digest.ToString(), bytes.size())};
  Must(client.PutManifest(manifest, "one"));
  CHECK(Must(client.GetManifest("one")).text == manifest.text);
  CHECK(client.GetManifest("two").FailedWith(Code::kNotFound));

  FlipBit(registry.PathOf(digest));
  CHECK(client.ReadBlob(digest, bytes.size()).FailedWith(Code::kIntegrity));
  WriteFile(registry.PathOf(manifest.digest()), manifest.text + " ");
  CHECK(client.GetManifest(manifest.digest()).FailedWith(Code::kIntegrity));
}

TEST_CASE("OciClientSharesOneTokenRenewsItAndKeepsItFromOtherOrigins") {
  const DockerConfig config(LoginConfig("me:hunter2"));
  TokenRegistry fixture;
  HttpClient http(fixture.Network());
  const oci::Client client = ClientOf(http, fixture.registry.url());
  std::atomic<int> fetched = 0;
  ParallelFor(8, 8, [&](std::size_t) { fetched += client.ReadBlob(fixture.blob, 2) ? 1 : 0; });
  CHECK(fetched == 8);
  CHECK(fixture.realm.CountRequests() == 1);

  ++fixture.generation;
  CHECK(Must(client.ReadBlob(fixture.blob, 2)) == "{}");
  for (const Request& request : fixture.files.requests()) CHECK(AuthorizationOf(request).empty());

  fixture.files.Handle("/blob", [&](const Request&) {
    return Response{
        401, "", {{"WWW-Authenticate", "Bearer realm=\"" + fixture.files.url() + "t\""}}};
  });
  CHECK(client.ReadBlob(fixture.blob, 2).FailedWith(Code::kUnavailable));
  CHECK(fixture.files.CountRequests("/t") == 0);
}

TEST_CASE("OciClientSendsNothingToARealmThatTheAddressRulesRefuse") {
  const DockerConfig config(LoginConfig("me:hunter2"));
  const TokenRegistry fixture;
  HttpClient http({.retries = 0});
  const Error error = MustFail(ClientOf(http, fixture.registry.url()).ReadBlob(fixture.blob, 2));
  CHECK_CONTAINS(error.hint(), "private_origins");
  CHECK(fixture.realm.connections() == 0);
}

TEST_CASE("OciClientAsksDockersCredentialHelper") {
  const DockerConfig config(R"({"credHelpers": {"r.example": "fixture"}})");
  const TokenRegistry fixture;
  HttpClient http(fixture.Network());
  const oci::Client client = ClientOf(http, fixture.registry.url());
  CHECK_CONTAINS(MustFail(client.HasBlob(fixture.blob)).message(), "docker-credential-fixture");

  const Path helper = config.folder() / "docker-credential-fixture";
  WriteFile(helper, R"sh(#!/bin/sh
[ "$1 $(cat)" = "get r.example" ] && echo '{"Username": "me", "Secret": "hunter2"}')sh");
  chmod(helper.c_str(), 0700);
  CHECK(Must(client.HasBlob(fixture.blob)));
}

TEST_CASE("OciClientLeavesTheReferrersTagAloneWhereTheRegistryHasTheApi") {
  HttpServer registry;
  const Digest subject = Digest::Of("subject");
  const oci::Manifest referrer{std::string(oci::kManifestType),
                               R"({"subject": {"digest": ")" + subject.ToString() + R"("}})"};
  registry.Handle("/v2/app/manifests/" + referrer.digest().ToString(), [&](const Request&) {
    return Response{201, "", {{"OCI-Subject", subject.ToString()}}};
  });
  registry.Serve("/v2/app/referrers/" + subject.ToString(), R"({"manifests": [{}]})");
  HttpClient http({.retries = 0});
  const oci::Client client = ClientOf(http, registry.url());
  Must(client.PutReferrer(referrer));
  CHECK(Json(Must(client.GetReferrers(subject))["manifests"]).Compact() == "[{}]");
  CHECK(registry.CountRequests("sha256-") == 0);
}

TEST_CASE("OciClientReadsEveryPageOfReferrersOrNone") {
  HttpServer registry;
  const Digest subject = Digest::Of("subject");
  const auto serve_page = [&](const std::string& path, std::string body, std::string link) {
    registry.Handle(path, [body = std::move(body), link = std::move(link)](const Request&) {
      return Response{200, body, {{"Link", link}}};
    });
  };
  serve_page("/v2/app/referrers/" + subject.ToString(), R"({"manifests": [{"size": 1}]})",
             R"(</more?after=1>; rel="next")");
  HttpClient http({.retries = 0});
  const oci::Client client = ClientOf(http, registry.url());
  CHECK(client.GetReferrers(subject).FailedWith(Code::kUnavailable));
  CHECK(registry.CountRequests("sha256-") == 0);

  serve_page("/more", R"({"manifests": [{"size": 2}]})", "</>; rel=first");
  const JsonDocument index = Must(client.GetReferrers(subject));
  CHECK(Json(index["manifests"]).Compact() == R"([{"size":1},{"size":2}])");

  serve_page("/more", "{}", "</more>; rel=next");
  CHECK_CONTAINS(MustFail(client.GetReferrers(subject)).message(), "limit of 100 pages");

  serve_page("/more", "{}" + std::string(3 * limits::kMiB, ' '), "</more>; rel=next");
  const std::size_t asked_before = registry.CountRequests("/more");
  CHECK(client.GetReferrers(subject).FailedWith(Code::kUnavailable));
  CHECK(registry.CountRequests("/more") - asked_before == 2);

  const HttpServer elsewhere;
  serve_page("/more", "{}", "<" + elsewhere.url() + ">; rel=next");
  CHECK_CONTAINS(MustFail(client.GetReferrers(subject)).hint(), "private_origins");
  CHECK(elsewhere.connections() == 0);
}

}  // namespace tidegate::test
