#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "registry-mirror/fields.h"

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

}  // namespace tidegate::pypi
