#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/content.h"
#include "core/integrity.h"
#include "core/pypi/version.h"
#include "core/timestamp.h"
#include "registry-mirror/pypi/file_record.h"
#include "registry-mirror/url.h"

namespace tidegate::pypi {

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

}  // namespace tidegate::pypi
