#include "registry-mirror/pypi/index.h"

#include "core/pypi/traits.h"
#include "support/catch.h"
#include "support/pypi_index.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

struct Fixture {
  pypi::IndexRelease Newest(std::int64_t max_age_seconds) const {
    return Must(client.GetReleases(upstream, package, max_age_seconds)).at(0);
  }

  TempDir folder;
  HttpServer server;
  PypiIndex index{server};
  HttpClient http{{}};
  MetadataCache cache{folder / "cache", folder.path()};
  pypi::IndexClient client{http, cache};
  Upstream upstream{Must(Url::Parse(index.url()))};
  PackageId package = Must(PackageId::Parse(pypi::kEcosystem, "a"));
};

TEST_CASE_METHOD(Fixture, "ProjectPageIsCachedAndRevalidated") {
  CHECK(client.GetReleases(upstream, package, 3600).FailedWith(Code::kNotFound));
  index.Publish({"a"});
  const std::string fingerprint = Newest(3600).Fingerprint();
  CHECK(Newest(3600).Fingerprint() == fingerprint);
  CHECK(server.CountRequests() == 2);
  CHECK(Newest(0).Fingerprint() == fingerprint);
  CHECK(server.requests().at(2).headers.contains("if-none-match"));
  index.Publish({.name = "a", .metadata = "Summary: replaced"});
  CHECK(Newest(0).Fingerprint() != fingerprint);
}

TEST_CASE_METHOD(Fixture, "ProjectPageAndLicenseServeOffline") {
  index.Publish({.name = "a", .metadata = "License-Expression: MIT"});
  CHECK(Must(client.GetLicense(upstream, Newest(0))) == "MIT");
  HttpClient no_network({.offline = true});
  const pypi::IndexClient offline(no_network, cache);
  const auto releases = Must(offline.GetReleases(upstream, package, 0));
  CHECK(Must(offline.GetLicense(upstream, releases.at(0))) == "MIT");
}

TEST_CASE_METHOD(Fixture, "DamagedProjectPageInTheCacheIsFetchedAgain") {
  index.Publish({"a"});
  Newest(0);
  const Path file = Must(ListDirectory(cache.directory)).at(0) / "a";
  const std::string whole = Slurp(file);
  WriteFile(file, whole.substr(0, whole.size() - 1));
  Newest(3600);
  CHECK(Slurp(file) == whole);
}

TEST_CASE_METHOD(Fixture, "LinksAreRelativeToTheRedirectedPage") {
  server.Handle("/simple/a/", [](const Request&) {
    return Response{.status = 302, .headers = {{"Location", "/moved/a/"}}};
  });
  server.Handle("/moved/a/", [](const Request&) {
    return Response{.body = "<a href=a-1.zip>",
                    .headers = {{"Content-Type", "Text/HTML; charset=utf-8"}}};
  });
  CHECK(Newest(0).files().at(0).url.secret_text() == server.url() + "moved/a/a-1.zip");
  CHECK(Newest(3600).files().at(0).url.secret_text() == server.url() + "moved/a/a-1.zip");
  CHECK(Must(client.GetLicense(upstream, Newest(3600))).empty());
}

TEST_CASE_METHOD(Fixture, "RejectsMetadataThatLacksItsListedHash") {
  index.Publish({.name = "a", .metadata = "License: GPL-3.0"});
  server.Serve("/files/a-1.0-py3-none-any.whl.metadata", "Metadata-Version: 2.4\nLicense: MIT\n");
  CHECK(client.GetLicense(upstream, Newest(0)).FailedWith(Code::kIntegrity));
}

}  // namespace
}  // namespace tidegate::test
