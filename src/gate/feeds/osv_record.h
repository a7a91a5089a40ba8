#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/json_reader.h"
#include "gate/feeds/feed_file.h"

namespace tidegate {

/// Whether a JSON document is meant as an OSV record, an array of them, or an answer of OSV's API.
bool IsOsvDocument(const JsonView& root);

/// Adds what such a document says about packages from registries, or about those of `only`. A
/// record with the wrong shape is an error, since it might have been the one that mattered.
Status ReadOsvDocument(const JsonView& root, std::optional<Ecosystem> only, FeedDraft& draft);

/// The ids in which a stored feed differs from its source.
struct FeedChanges {
  std::vector<std::string> modified;
  /// OSV moves a withdrawn record that no longer names a package out of its ecosystem's folder.
  std::vector<std::string> removed;
};

/// Compares OSV's modified_id.csv, whose rows are "DATE,ID", with what is stored. The whole list is
/// compared, not only its newest rows: that finds records that left it or joined it late, and mends
/// whatever an earlier refresh missed.
Result<FeedChanges> FindChanges(std::string_view list, RecordDates stored);

}  // namespace tidegate
