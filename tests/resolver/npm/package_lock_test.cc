#include "resolver/npm/lockfiles/package_lock.h"

#include "resolver/npm/sources.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

Result<npm::LockTree> Parse(std::string_view packages) {
  return npm::ParsePackageLock(
      fmt::format(R"({{"lockfileVersion": 3, "packages": {{{}}}}})", packages));
}

TEST_CASE("LockfileCannotPlaceFilesOutsidePackageFolders") {
  for (const char* path :
       {"node_modules/../../x", "/node_modules/a", "node_modules/.bin/node", "node_modules/a/lib",
        "node_modules/a/lib/node_modules/b", "node_modules/@scope", "node_modules",
        "node_modules/link/node_modules/b"}) {
    INFO(path);
    CHECK_FALSE(Parse(fmt::format(
        R"("node_modules/a": {{}}, "node_modules/link": {{"link": true, "resolved": "x"}}, "{}": {{}})",
        path)));
  }
}

TEST_CASE("EntriesResolveAsNodeWouldFindThem") {
  const npm::LockTree tree = Must(Parse(R"("node_modules/@s/a": {}, "node_modules/b": {},
    "node_modules/@s/a/node_modules/b": {}, "apps/web": {}, "apps/node_modules/c": {})"));
  CHECK(tree.Resolve("node_modules/@s/a", "b") == "node_modules/@s/a/node_modules/b");
  CHECK(tree.Resolve("apps/web", "b") == "node_modules/b");
  CHECK(tree.Resolve("apps/web", "c") == "apps/node_modules/c");
  CHECK(tree.Resolve("node_modules/b", "c").empty());
}

TEST_CASE("UrlThatAToolWouldCloneIsNoPlainDownload") {
  for (const char* url :
       {"https://a.example/a/-/a-1.0.0.tgz#1f", "http://me:pw@b.example:81/a/-/a-1.0.0.tgz?x",
        "https://gitlab.com/api/v4/packages/npm/@s/a/-/@s/a-1.0.0.tgz"}) {
    CHECK(npm::IsPlainDownload(url));
  }
  for (const char* url :
       {"git+https://a.example/a/-/a-1.0.0.tgz", "https://a.example/a/-/a-1.0.0.tgz?.git#1f",
        "https://me@WWW.git%68ub.com:443/x/y/tree/z/a/-/a-1.0.0.tgz",
        "https://gitlab.com/x/a/download/a-1.0.0.tgz",
        "https://github.com\\@a.example/a/-/a-1.0.0.tgz", "https:///github.com/x/y",
        "http-folder/a/-/a-1.0.0.tgz"}) {
    INFO(url);
    CHECK_FALSE(npm::IsPlainDownload(url));
  }
}

TEST_CASE("UrlMustNameTheReleaseButMayBeOnAnyMirror") {
  for (const char* url :
       {"https://a.example/@s/a/-/a-1.0.0.tgz", "http://b.example/x/@s%2fa/-/a-1.0.0.tgz#1f",
        "https://c.example/api/npm/r/@s/a/-/@s/a-1.0.0.tgz",
        "https://d.example/download/@s/a/1.0.0/0123abcd"}) {
    CHECK(npm::UrlNamesRelease(url, "@s/a", "1.0.0"));
  }
  for (const char* url :
       {"https://a.example/b/-/b-1.0.0.tgz", "https://a.example/a/-/a-1.0.1.tgz",
        "https://a.example/@evil/a/-/a-1.0.0.tgz", "https://a.example/xa/-/a-1.0.0.tgz",
        "https://a.example/b/-/b-1.0.0.tgz?/a/-/a-1.0.0.tgz"}) {
    CHECK_FALSE(npm::UrlNamesRelease(url, "a", "1.0.0"));
  }
}

}  // namespace
}  // namespace tidegate::test
