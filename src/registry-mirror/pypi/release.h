#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/integrity.h"
#include "core/pypi/version.h"
#include "core/timestamp.h"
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
};

struct IndexRelease {
  /// When its newest file was uploaded, since one can be added late. Nothing if any lacks a time.
  std::optional<Timestamp> Published() const;
  /// The reason, which may be empty, if every file is yanked.
  std::optional<std::string> Yanked() const;
  /// One "sha256:…" over its files' names and hashes, whatever their order or place. A file that
  /// the index gives no SHA-256 for counts by its name alone.
  std::string Fingerprint() const;

  Version version;
  /// At least one.
  std::vector<IndexFile> files;
};

}  // namespace tidegate::pypi
