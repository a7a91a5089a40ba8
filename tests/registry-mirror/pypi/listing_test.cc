#include "registry-mirror/pypi/release.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

TEST_CASE("ListingIsReadBackWholeOrNotAtAll") {
  constexpr std::string_view kReason("two\nlines\0-+", 12);
  pypi::ListingWriter writer;
  writer.Add(*pypi::Version::Parse("1"), {"a-1.zip", "https://a.example/1"});
  writer.Add(*pypi::Version::Parse("2.0"),
             {.filename = "a-2.0.zip", .url = "https://a.example/2", .yanked = kReason});
  const std::string bytes = writer.Finish("tag");

  const pypi::Listing listing = pypi::Listing::Read(SharedBytes(bytes)).value();
  CHECK(listing.etag == "tag");
  REQUIRE(listing.releases.size() == 2);
  CHECK(listing.releases[0].version().ToString() == "2.0");
  CHECK(listing.releases[0].files().at(0).yanked == kReason);
  CHECK_FALSE(listing.releases[1].files().at(0).yanked);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    CHECK_FALSE(pypi::Listing::Read(SharedBytes(bytes.substr(0, size))));
}

}  // namespace
}  // namespace tidegate::test
