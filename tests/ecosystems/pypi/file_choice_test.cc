#include "ecosystems/pypi/file_choice.h"

#include "registry-mirror/pypi/release.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

pypi::Offer OfferWith(std::vector<pypi::FileRecord> files) {
  pypi::ListingWriter writer;
  for (pypi::FileRecord& file : files) {
    file.url = "https://files.example/a";
    writer.Add(*pypi::Version::Parse("1"), file);
  }
  const pypi::Listing listing = pypi::Listing::Read(SharedBytes(writer.Finish(""))).value();
  return pypi::FileChooser(Target()).OfferOf(listing.releases.at(0));
}

TEST_CASE("ReleaseIsOfferedByTheFilesThatTheTargetCanInstall") {
  const pypi::FileRecord windows{"a-1-py3-none-win32.whl"};
  const pypi::FileRecord yanked{.filename = "a-1.zip", .yanked = ""};
  const pypi::FileRecord future{.filename = "a-1.tar.gz", .requires_python = ">=4"};

  const pypi::Offer usable = OfferWith({windows, yanked, future, {"a-1-py3-none-any.whl"}});
  CHECK_FALSE(usable.is_yanked);
  CHECK(usable.obstacle.empty());
  CHECK(OfferWith({windows, future, yanked}).is_yanked);
  CHECK(OfferWith({windows, future}).obstacle == "needs Python >=4");
  CHECK(OfferWith({windows}).obstacle.starts_with("has no source archive, and no wheel"));
}

}  // namespace
}  // namespace tidegate::test
