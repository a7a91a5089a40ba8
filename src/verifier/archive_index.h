#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/deferred_bytes.h"
#include "core/json_reader.h"
#include "core/json_writer.h"

namespace tidegate {

/// Where each file lies in what an archive unpacks to. A build that has it lays those files out
/// without opening the archive.
struct ArchiveIndex {
  /// Raise it when the same archive comes to give other files, facts or notes.
  static constexpr int kRevision = 1;

  struct File {
    std::string path;
    Content content;
    /// These and the notes are for the archive's own reader.
    std::int64_t flags = 0;
  };

  /// Reads what ToJson() wrote, but for the notes.
  static Result<ArchiveIndex> FromJson(JsonView json, const Release& release,
                                       DeferredBytes::Unpack unpack);
  /// `excerpts` are the parts of `bytes` that laying out reads. Gives nothing for an archive that
  /// JSON cannot describe, or only at length.
  Result<std::optional<Json>> ToJson(const std::vector<Content>& excerpts, Json notes) const;

  /// All that the archive unpacks to.
  Content bytes;
  std::vector<File> files;
};

}  // namespace tidegate
