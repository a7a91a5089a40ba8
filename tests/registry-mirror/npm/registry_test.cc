#include "registry-mirror/npm/registry.h"

#include "core/npm/traits.h"
#include "support/catch.h"
#include "support/npm_registry.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

using npm::Packument;

constexpr std::string_view kUntidy = R"({"versions": {
  "0.1.0": "not an object",
  "0.2.0": {"scripts": "text", "os": null, "engines": ["node"], "dist": 7},
  "1.0.0": {"readme": "dropped", "license": {"type": "MIT"}, "deprecated": "old",
            "dependencies": {"b": "^1"},
            "dist": {"shasum": "a9993e364706816aba3e25717850c26c9cd0d89d"}}},
  "dist-tags": {
    "latest": "1.0.0"},
  "time": {"unpublished": {}, "1.0.0": "2020-02-29T12:00:00+00:00"}})";

TEST_CASE("OneMalformedVersionDoesNotSpoilAPackument") {
  const Packument packument = Must(Packument::FromRegistry(std::string(kUntidy), "etag"));
  CHECK(packument.Tags().at("latest") == "1.0.0");
  CHECK(packument.Entries().size() == 2);

  const npm::ReleaseFacts odd = Must(npm::FactsOf(*packument.Find("0.2.0")));
  CHECK_FALSE(odd.integrity);
  CHECK_FALSE(odd.published);

  const npm::ReleaseFacts facts = Must(npm::FactsOf(*packument.Find("1.0.0")));
  CHECK(facts.integrity->Accepts(Hash::Of(HashAlgorithm::kSha1, "abc")));
  CHECK(facts.published == 1'582'977'600);
  CHECK(facts.license == "MIT");
  CHECK(facts.deprecation == "old");
  CHECK(facts.manifest.dependencies.at("b").spec == "^1");
}

TEST_CASE("EscapedKeysAndStrayBytesHideNothingInAPackument") {
  const Packument packument = Must(
      Packument::FromRegistry("{\"readme\": \"\xFF\", "
                              R"("versions": {"1.0.\u0030": {"dep\u0065ndencies": {"b": "1"}}}})",
                              ""));
  CHECK(Must(npm::FactsOf(packument.Find("1.0.0").value())).manifest.dependencies.contains("b"));
}

TEST_CASE("PackumentCutShortAtAnyByteIsRefused") {
  const std::string cached(Must(Packument::FromRegistry(std::string(kUntidy), "")).bytes());
  for (std::size_t size = 0; size < kUntidy.size(); ++size) {
    CHECK_FALSE(Packument::FromRegistry(std::string(kUntidy.substr(0, size)), ""));
  }
  for (std::size_t size = 0; size < cached.size(); ++size) {
    CHECK_FALSE(Packument::FromCache(SharedBytes(cached.substr(0, size))));
  }
  CHECK_FALSE(Packument::FromRegistry("<html>Sign in</html>", ""));
  CHECK_FALSE(Packument::FromRegistry(R"({"error": "busy"})", ""));
}

TEST_CASE("MetadataIsCachedRevalidatedAndKeptApartByRegistry") {
  const TempDir folder;
  NpmRegistry registry;
  registry.Publish({"@scope/a"});
  HttpClient http({});
  const npm::RegistryClient client(http, {folder / "cache", folder.path()});
  const Upstream upstream{Must(Url::Parse(registry.url()))};
  const PackageId package = Must(PackageId::Parse(npm::kEcosystem, "@scope/a"));

  CHECK_FALSE(client.FindCached(upstream, package, 3600));
  Must(client.Refresh(upstream, package));
  CHECK(client.FindCached(upstream, package, 3600)->Find("1.0.0"));
  CHECK_FALSE(client.FindCached(upstream, package, 0));

  CHECK(Must(client.Refresh(upstream, package)).Find("1.0.0"));
  CHECK(registry.server().requests().at(1).headers.contains("if-none-match"));
  registry.Publish({"@scope/a", "2.0.0"});
  CHECK(Must(client.Refresh(upstream, package)).Find("2.0.0"));

  const NpmRegistry other;
  const Upstream elsewhere{Must(Url::Parse(other.url()))};
  CHECK_FALSE(client.FindCached(elsewhere, package, 3600));
  CHECK(client.Refresh(elsewhere, package).FailedWith(Code::kNotFound));
}

}  // namespace
}  // namespace tidegate::test
