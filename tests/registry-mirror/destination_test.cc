#include "registry-mirror/upstream.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

Url UrlOf(std::string_view text) {
  return Must(Url::Parse(text));
}

TEST_CASE("PrivateAddressesAreKnownInEverySpelling") {
  for (const char* host :
       {"127.0.0.1", "10.1.2.3", "172.31.0.1", "192.168.0.1", "169.254.0.7", "100.64.0.1",
        "0.0.0.0", "224.0.0.1", "2130706433", "0x7f.1", "::1", "::", "fd00::1", "fe80::1",
        "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "localhost", "a.localhost"}) {
    INFO(host);
    CHECK(IsPrivateHost(host));
  }
  for (const char* host :
       {"172.32.0.1", "100.128.0.1", "2a00::1", "::ffff:11.0.0.1", "npm.example"}) {
    INFO(host);
    CHECK_FALSE(IsPrivateHost(host));
  }
}

TEST_CASE("ASiteThatAScriptNamesMustBePublicAndHttps") {
  const auto check = [](std::string_view url) {
    return CheckDestination({.url = UrlOf(url), .is_in_policy = false}, {}, UrlOf(url),
                            {{"10.0.0.1", 443}});
  };
  CHECK_FALSE(Must(check("https://files.example/tool")).MayConnectTo({"10.0.0.1", 443}));
  for (const char* url : {"https://10.0.0.1/", "http://localhost/", "http://files.example/"})
    CHECK_FALSE(check(url));
}

TEST_CASE("UrlShowsNoFolderThatCouldBeAToken") {
  const Url index = UrlOf("https://index.example/xK3fQ9zLm2PwRt7a/team/simple/?key=1");
  CHECK(index.Redacted() == "https://index.example/.../simple/");
  CHECK(index.Below("six/").Redacted() == "https://index.example/.../simple/six/");
  const Url file = Must(index.Resolve("../9f86d081884c7d65/six-1.whl?signature=1"));
  CHECK(file.Redacted() == "https://index.example/.../six-1.whl");
  CHECK(file.ForLockfile(index) == "https://index.example/.../team/9f86d081884c7d65/six-1.whl");
}

TEST_CASE("OnlyTheUpstreamsOwnOriginGetsItsToken") {
  const Upstream upstream{UrlOf("https://npm.example/repo/")};
  const auto gets_token = [&](std::string_view url) {
    return Must(CheckDestination(upstream, {}, UrlOf(url))).send_token;
  };
  CHECK(gets_token("https://NPM.example:443/other"));
  CHECK_FALSE(gets_token("https://npm.example:8443/"));
  CHECK_FALSE(gets_token("https://npm.example.files.example/"));
}

TEST_CASE("LinksLeadOnlyToPublicHttpsOriginsThatPolicyPermits") {
  Upstream upstream{UrlOf("https://npm.example/")};
  CHECK_FALSE(Must(CheckDestination(upstream, {}, UrlOf("https://files.example/"))).may_be_private);
  CHECK_FALSE(CheckDestination(upstream, {}, UrlOf("http://files.example/")));
  CHECK_FALSE(CheckDestination(upstream, {}, UrlOf("https://10.0.0.1/")));
  CHECK(CheckDestination(upstream, {.private_origins = {"https://10.0.0.1"}},
                         UrlOf("https://10.0.0.1/")));
  upstream.file_origins = {"https://cdn.example"};
  CHECK(CheckDestination(upstream, {}, UrlOf("https://cdn.example/a")));
  CHECK_FALSE(CheckDestination(upstream, {}, UrlOf("https://files.example/")));
}

TEST_CASE("LinkMayShareOnlyTheUpstreamsOwnAddressAndPortOverTls") {
  const Upstream upstream{UrlOf("https://index.example/simple/")};
  const std::set<Endpoint> own = {{"10.0.0.1", 443}};
  const auto check = [&](std::string_view url) {
    return CheckDestination(upstream, {}, UrlOf(url), own);
  };
  const Destination files = Must(check("https://files.example/a.whl"));
  CHECK(files.MayConnectTo({"10.0.0.1", 443}));
  CHECK(files.MayConnectTo({"11.0.0.1", 443}));
  CHECK_FALSE(files.MayConnectTo({"10.0.0.2", 443}));
  CHECK_FALSE(files.MayConnectTo({"10.0.0.1", 8443}));
  CHECK_FALSE(files.send_token);
  CHECK(check("https://10.0.0.1/a.whl"));
  for (const char* url : {"https://10.0.0.2/", "https://10.0.0.1:8443/", "http://10.0.0.1:443/",
                          "https://localhost/"}) {
    INFO(url);
    CHECK_FALSE(check(url));
  }
  const Upstream plain{.url = UrlOf("http://index.example:443/"), .allow_http = true};
  CHECK_FALSE(CheckDestination(plain, {}, UrlOf("https://10.0.0.1/"), own));
}

TEST_CASE("PlainHttpNeedsLoopbackOrASetting") {
  const Url remote = UrlOf("http://npm.example/");
  const Url local = UrlOf("http://127.0.0.1:4873/");
  CHECK_FALSE(CheckDestination({remote}, {}, remote));
  CHECK(CheckDestination({.url = remote, .allow_http = true}, {}, remote));
  CHECK(CheckDestination({local}, {}, local));
}

TEST_CASE("UrlsWithCredentialsAreRefusedWithoutRepeatingThem") {
  CHECK(MustFail(Url::Parse("https://user:hunter2@npm.example/?key=1")).message() ==
        "the URL 'https://npm.example/' holds credentials");
  CHECK_FALSE(Url::Parse("file:///etc/passwd"));
  CHECK_FALSE(UrlOf("https://npm.example/").Resolve("ftp://npm.example/"));
}

}  // namespace
}  // namespace tidegate::test
