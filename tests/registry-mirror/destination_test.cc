#include "registry-mirror/destination.h"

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

TEST_CASE("NoPartOfAPasswordOrQueryIsShown") {
  for (const char* login : {"", "me@", "me:p@ss@", "me:hun/ter2@", "me:hun?ter2@"}) {
    CHECK(WithoutSecrets(fmt::format("https://{}npm.example:8443/@a/b?token=t", login)) ==
          "https://npm.example:8443/@a/b");
  }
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
