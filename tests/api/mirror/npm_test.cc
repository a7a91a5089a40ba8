#include <algorithm>
#include <csignal>

#include "api/mirror/mirror_world.h"
#include "core/decompress.h"
#include "core/parallel.h"
#include "core/timestamp.h"

namespace tidegate::test {
namespace {

std::string KeysOf(JsonView object) {
  std::vector<std::string_view> keys;
  for (const auto& [key, value] : object.Members()) keys.push_back(key);
  return Join(keys, " ");
}

TEST_CASE("MirrorLeavesOutWhatPolicyForbidsAndCorrectsTags") {
  MirrorWorld world;
  world.registry().Publish({"lodash", "1.0.0", R"("license":"MIT","scripts":{"install":"x"})"});
  world.registry().Publish({"lodash", "1.1.0-rc.1"});
  world.registry().Publish({"lodash", "1.1.0"});
  world.registry().Publish(
      {.name = "lodash", .version = "1.2.0", .published = FormatTimestamp(Now())});
  world.registry().Tag("lodash", "next", "1.1.0-rc.1");
  world.SetPolicy("lists.deny", R"(["npm:lodash@1.1.0"])");
  world.Start();

  const Reply full = world.Get("/npm/lodash").Parsed();
  CHECK(KeysOf(full.json["versions"]) == "1.0.0 1.1.0-rc.1");
  CHECK(full.json["dist-tags"].Dump() == R"({"latest":"1.0.0","next":"1.1.0-rc.1"})");
  CHECK(full.json["time"]["1.0.0"].Text() == "2020-01-01T00:00:00Z");
  CHECK(full.json["versions"]["1.0.0"]["dist"]["tarball"].Text() ==
        world.url() + "/npm/lodash/-/lodash-1.0.0.tgz");
  CHECK_CONTAINS(full.json["policyRestrictions"]["message"].Text(), "npm:lodash@1.2.0 (too");

  const Reply brief =
      world.GetAs("/npm/lodash", "Accept", "application/vnd.npm.install-v1+json").Parsed();
  CHECK(KeysOf(brief.json["versions"]["1.0.0"]) == "name version hasInstallScript dist");
  CHECK(world.Get("/npm/lodash/latest").Parsed().json["version"].Text() == "1.0.0");
  CHECK(world.Get("/npm/-/package/lodash/dist-tags").body == full.json["dist-tags"].Dump());
  CHECK(world.Get("/npm/lodash/1.1.0").status == 403);
  CHECK(world.Get("/npm/lodash/9.0.0").status == 404);
  CHECK(world.Tarball("lodash", "1.2.0").status == 403);
  CHECK(world.Requests(".tgz") == 0);
}

TEST_CASE("MirrorServesScopedNamesInBothSpellingsWithETagAndGzip") {
  MirrorWorld world;
  for (const char* version : {"1.0.0", "1.0.1", "1.0.2"})
    world.registry().Publish({"@corp/kit", version});
  world.SetPolicy("lists.allow", R"(["npm:@corp/kit"])");
  world.Start();
  const Served plain = world.Get("/npm/@corp/kit");
  REQUIRE(plain.status == 200);
  CHECK(world.Get("/npm/@corp%2fkit").body == plain.body);
  CHECK(world.Get("/npm/@corp%2Fkit/-/kit-1.0.0.tgz").body == TarballOf({"@corp/kit"}));
  const Served packed = world.GetAs("/npm/@corp/kit", "Accept-Encoding", "br, gzip");
  CHECK(packed.headers.at("content-encoding") == "gzip");
  CHECK(Must(DecompressToString(packed.body, 1 << 20)) == plain.body);
  CHECK(world.GetAs("/npm/@corp/kit", "Accept-Encoding", "gzip;q=0").body == plain.body);
  const Served same = world.GetAs("/npm/@corp/kit", "If-None-Match", plain.headers.at("etag"));
  CHECK(same.status == 304);
  CHECK(same.body.empty());
}

TEST_CASE("MirrorTellsTheRegistryNothingOfRefusedNamesOrOtherEndpoints") {
  MirrorWorld world;
  world.SetPolicy("lists.deny", R"(["npm:banned", "pypi:banned"])");
  world.Start();
  for (const char* path :
       {"/npm/banned", "/npm/banned/-/banned-1.0.0.tgz", "/npm/banned/1.0.0",
        "/pypi/simple/Banned/", "/pypi/files/banned/banned-1.0.tar.gz", "/npm/a%0d%0aX:%20y"}) {
    const Served served = world.Get(path);
    CHECK(served.status == 403);
    CHECK_CONTAINS(served.Parsed().json["error"].Text(), "tidegate refuses");
    CHECK_FALSE(served.headers.contains("x"));
  }
  CHECK(world.Get("/npm/-/ping").status == 200);
  CHECK(world.Get("/npm/-/v1/search?text=a").status == 404);
  CHECK(world.Post("/npm/-/npm/v1/security/advisories/bulk", R"({"a":["1.0.0"]})").status == 404);
  CHECK(world.Send({.method = "PUT", .path = "/npm/lodash"}).status == 405);
  CHECK(world.Requests("") == 0);
}

TEST_CASE("MirrorPrefersAFinalReleaseAsLatestAndKeepsWhatInstallersRead") {
  MirrorWorld world;
  world.registry().Publish({"lodash", "2.0.0-beta.1"});
  world.registry().Publish({"lodash", "1.1.0", R"("dependenciesMeta":{"x":{"optional":true}})"});
  world.registry().Publish({"lodash", "1.0.0"});
  world.SetPolicy("lists.deny", R"(["npm:lodash@1.0.0"])");
  world.Start();
  const Reply listing = world.Get("/npm/lodash").Parsed();
  CHECK(listing.json["dist-tags"]["latest"].Text() == "1.1.0");
  CHECK(listing.json["versions"]["1.1.0"]["dependenciesMeta"]["x"]["optional"].IsTrue());
}

TEST_CASE("MirrorAuditsFromItsFeeds") {
  MirrorWorld world;
  WriteFile(world.scratch("osv/a.json"),
            R"({"id":"GHSA-1","modified":"2020-01-01T00:00:00Z","summary":"A flaw","affected":[
                {"package":{"ecosystem":"npm","name":"lodash"},"ranges":[{"type":"SEMVER",
                 "events":[{"introduced":"0"},{"fixed":"2.0.0"}]}]}]})");
  REQUIRE(world.Run({"feeds", "import", world.scratch("osv")}).status == 0);
  world.Start();
  const Reply reply = world.Post("/npm/-/npm/v1/security/advisories/bulk",
                                 Gzip(R"({"lodash":["1.0.0","2.0.0"],"express":["1.0.0"]})"));
  REQUIRE(KeysOf(reply.json.root()) == "lodash");
  // pnpm takes what follows a slash for the id in its ignoreGhsas, and audit-ci the fifth part.
  const std::string url = reply.json["lodash"].Items().at(0)["url"].Text();
  CHECK(Split(url, "/").at(4) == "GHSA-1");
  CHECK(reply.json["lodash"].Items().at(0)["vulnerable_versions"].Text() ==
        "1.0.0 || >=0.0.0-0 <2.0.0");

  const auto audit = [&](const std::string& body) {
    return world.Post("/npm/-/npm/v1/security/advisories/bulk", body);
  };
  CHECK(audit(R"({"lodash":["1.0.0"],"lodash":["1.0.0"]})").json["lodash"].Items().size() == 1);
  const Json many = Json::Object({{"lodash", std::vector<std::string>(1001, "1.0.0")}});
  CHECK_CONTAINS(audit(many.Compact()).text, "more than 1000 versions of lodash");
}

TEST_CASE("MirrorRefusesACachedArchiveOnceItIsDenied") {
  MirrorWorld world;
  world.registry().Publish({"lodash"});
  world.Start();
  CHECK(world.Tarball("lodash").body == TarballOf({"lodash"}));
  world.Deny("npm:lodash@1.0.0");
  CHECK(world.Tarball("lodash").status == 403);
  CHECK(world.Get("/npm/lodash").status == 403);
}

TEST_CASE("MirrorSendsNoArchiveThatIsNotTheNamedRelease") {
  MirrorWorld world;
  world.registry().Publish({"lodash", "1.0.0"});
  world.registry().server().Serve(NpmRegistry::ArchivePath("lodash"), TarballOf({"other"}));
  world.registry().Publish({"lodash", "2.0.0"}, TarballOf({"other"}));
  world.registry().Publish(
      {.name = "lodash",
       .version = "3.0.0",
       .files = {{"node_modules/banned/package.json", R"({"name":"banned","version":"1.0.0"})"}}});
  world.SetPolicy("lists.deny", R"(["npm:banned"])");
  world.Start();
  CHECK_CONTAINS(world.Tarball("lodash", "1.0.0").body, "(integrity)");
  CHECK_CONTAINS(world.Tarball("lodash", "2.0.0").body, "says that it is 'other@1.0.0'");
  CHECK_CONTAINS(world.Tarball("lodash", "3.0.0").body, "it comes inside lodash@3.0.0");
}

TEST_CASE("MirrorFetchesOnceForAHundredSimultaneousRequests") {
  MirrorWorld world;
  const NpmPackage package{.name = "lodash", .files = {{"data", Noise(100'000)}}};
  const std::string archive = TarballOf(package);
  world.registry().Publish(package, archive);
  world.registry().server().Handle(NpmRegistry::ArchivePath("lodash"), [archive](const Request&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    return Response{.body = archive};
  });
  world.Start();
  std::vector<std::string> bodies(100);
  ParallelFor(100, 100, [&](std::size_t i) { bodies[i] = world.Tarball("lodash").body; });
  CHECK(std::ranges::count(bodies, archive) == 100);
  CHECK(world.Requests(".tgz") == 1);
}

TEST_CASE("MirrorServesItsCacheUnderTodaysPolicyWhileUpstreamIsDown") {
  MirrorWorld world;
  world.registry().Publish({"lodash", "1.0.0"});
  world.registry().Publish({"lodash", "2.0.0"});
  const PythonPackage wheel{.name = "requests"};
  world.index.Upload(wheel);
  const std::string wheel_path = "/pypi/files/requests/" + wheel.WheelName();
  world.SetPolicy("network.metadata_max_age_hours", "0");
  world.Start();
  REQUIRE(world.Tarball("lodash").status == 200);
  REQUIRE(world.Get(wheel_path).status == 200);
  world.Stop(SIGTERM);
  for (const std::string& path : std::vector<std::string>{
           "/lodash", "/express", "/simple/requests/", "/files/" + wheel.WheelName(),
           NpmRegistry::ArchivePath("lodash"), NpmRegistry::ArchivePath("lodash", "2.0.0")}) {
    world.registry().server().Handle(path, [](const Request&) { return Response{.status = 500}; });
  }
  world.Start();
  for (const std::string& path : std::vector<std::string>{
           "/npm/lodash", "/npm/lodash/-/lodash-1.0.0.tgz", "/pypi/simple/requests/", wheel_path}) {
    CHECK(world.Get(path).status == 200);
  }
  CHECK(world.Tarball("lodash", "2.0.0").status == 503);
  CHECK(world.Tarball("lodash", "3.0.0").status == 503);
  CHECK(world.Get("/npm/express").status == 503);
  world.Deny("npm:lodash@1.0.0");
  CHECK(world.Tarball("lodash").status == 403);
}

}  // namespace
}  // namespace tidegate::test
