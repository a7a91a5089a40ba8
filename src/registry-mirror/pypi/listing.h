#pragma once

// A project page, boiled down for the cache.
//
// A page can list tens of thousands of files, and a command needs those of one or two releases. So
// each is parsed once, when it arrives, into fields (see file_record.h): the format's name, the
// ETag, the number of releases, then for each release, newest first, its version and its records.

#include <functional>
#include <map>

#include "registry-mirror/pypi/release.h"

namespace tidegate::pypi {

struct Listing {
  /// Nothing if the bytes are not a whole listing of this format.
  static std::optional<Listing> Read(const SharedBytes& bytes);

  std::string etag;
  /// Newest first.
  std::vector<IndexRelease> releases;
};

class ListingWriter {
 public:
  void Add(const Version& version, const FileRecord& file);
  /// What Listing::Read() takes.
  std::string Finish(std::string_view etag) const;

 private:
  /// Source archives go first, since one shows at once that a release can be installed.
  struct Records {
    std::string sources;
    std::string wheels;
  };

  std::map<Version, Records, std::greater<>> releases_;
  /// Pages list a release's files together, which saves most searches.
  decltype(releases_)::value_type* last_ = nullptr;
};

}  // namespace tidegate::pypi
