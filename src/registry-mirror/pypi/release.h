#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/content.h"
#include "core/integrity.h"
#include "core/pypi/version.h"
#include "core/timestamp.h"
#include "registry-mirror/metadata_cache.h"
#include "registry-mirror/url.h"

namespace tidegate::pypi {

/// What a page says of one file, still as text. Reading one back allocates nothing.
struct FileRecord {
  /// Takes the first off `records`. Nothing at their end, or if they are damaged.
  static std::optional<FileRecord> Take(std::string_view& records);
  void AppendTo(std::string& records) const;

  std::string_view filename;
  /// Absolute, and one that Url::Parse() accepts.
  std::string_view url;
  std::string_view sha256;
  std::string_view uploaded;
  std::string_view requires_python;
  /// The reason, which may be empty.
  std::optional<std::string_view> yanked;
  /// Empty if the index serves the metadata but gives no hash for it.
  std::optional<std::string_view> metadata_sha256;
  /// Not empty if the index holds attestations of how it was published (PEP 740).
  std::string_view provenance;
};

/// A wheel or source archive, as an index lists it.
struct IndexFile {
  std::string filename;
  Url url;
  std::optional<Integrity> sha256;
  std::optional<Timestamp> uploaded;
  /// The reason, which may be empty, if the file is yanked.
  std::optional<std::string> yanked;
  /// As published, so maybe not a valid specifier.
  std::string requires_python;
  /// Whether the index serves the file's METADATA beside it (PEP 658).
  bool has_metadata = false;
  std::optional<Integrity> metadata_sha256;
  bool has_provenance = false;
};

/// Cheap until its files are asked for. Thread-safe.
class IndexRelease {
 public:
  /// `records` are FileRecords within `listing`.
  IndexRelease(Version version, SharedBytes listing, std::string_view records)
      : version_(std::move(version)), listing_(std::move(listing)), records_(records) {}

  const Version& version() const { return version_; }
  /// They keep their addresses while the release lives.
  const std::vector<IndexFile>& files() const;
  /// Far cheaper than files(), for a question that is asked of every release.
  std::optional<FileRecord> FindFile(const std::function<bool(const FileRecord&)>& is_wanted) const;

  /// One "sha256:…" over its files' names and hashes, whatever their order or place. A file that
  /// the index gives no SHA-256 for counts by its name alone.
  std::string Fingerprint() const;

 private:
  struct Parsed {
    std::once_flag once;
    std::vector<IndexFile> files;
  };

  Version version_;
  SharedBytes listing_;
  std::string_view records_;
  std::shared_ptr<Parsed> parsed_ = std::make_shared<Parsed>();
};

// A project page, boiled down for the cache.
//
// A page can list tens of thousands of files, and a command needs those of one or two releases. So
// each is parsed once, when it arrives, into fields (see FileRecord): the format's name, the
// ETag, the number of releases, then for each release, newest first, its version and its records.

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
