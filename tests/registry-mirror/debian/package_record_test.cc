#include "registry-mirror/debian/package_record.h"

#include "support/catch.h"

namespace tidegate::test {
namespace {

using debian::PackageRecord;

std::string StanzaWith(std::string_view filename) {
  return fmt::format(
      "Package: libstdc++6\nVersion: 1:14.2~rc1-3\nPre-Depends: a\nDepends: b,\n c\n"
      "Description: text\n Filename: not-a-field\nFilename: {}\nSize: 12\nSHA256: {}",
      filename, std::string(64, 'a'));
}

TEST_CASE("DebianRecordSurvivesTheLedger") {
  const auto record =
      PackageRecord::FromIndex(StanzaWith("pool/a+b_1~2.deb"), {debian::Suite::kSecurity, 99});
  REQUIRE(record);
  const auto copy = PackageRecord::Deserialize(record->Serialize());
  REQUIRE(copy);
  CHECK(copy->release.ToString() == "libstdc++6@1:14.2~rc1-3");
  CHECK(copy->filename == "pool/a+b_1~2.deb");
  CHECK(copy->depends == "a, b,\n c");
  CHECK(copy->listing.suite == debian::Suite::kSecurity);
  CHECK(copy->listing.index_date == 99);
}

TEST_CASE("DebianRecordMayNotNameAFileOutsideTheMirror") {
  for (const char* filename :
       {"", "../a.deb", "/a.deb", "a.deb?b", "%2e%2e/a", "http://a.example"}) {
    CHECK_FALSE(PackageRecord::FromIndex(StanzaWith(filename), {}));
  }
}

}  // namespace
}  // namespace tidegate::test
