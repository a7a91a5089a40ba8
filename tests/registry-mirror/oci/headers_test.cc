#include "registry-mirror/oci/session.h"
#include "support/catch.h"

namespace tidegate::test {

TEST_CASE("OciChallengesAreReadWithQuotesAndCommas") {
  const oci::Challenges expected = {
      {"basic", {{"realm", "a \"b\""}}},
      {"bearer", {{"realm", "https://r.example/t"}, {"scope", "pull,push"}, {"service", "r"}}}};
  CHECK(
      oci::ParseChallenges(
          R"(Basic realm="a \"b\"", Bearer Realm="https://r.example/t",scope="pull,push" , service = r)") ==
      expected);
  CHECK(oci::ParseChallenges("Bearer service=a;b")["bearer"]["service"] == "a;b");
}

TEST_CASE("OciNextPageIsFoundAmongOtherLinks") {
  CHECK(oci::NextPageIn(R"(</a?n=1,2;3>; rel="next")") == "/a?n=1,2;3");
  CHECK(oci::NextPageIn("</a>;rel=prev,</b> ; crossorigin ; REL = Next;type=x") == "/b");
  CHECK(oci::NextPageIn(R"(</a>; title="</x>; rel=next", </b>; rel="last next")") == "/b");
  for (const char* header : {"", "</a>", "</a>; rel=nextish", "</a", "=;=\"", "</a>; rel"}) {
    INFO(header);
    CHECK(!oci::NextPageIn(header));
  }
}

}  // namespace tidegate::test
