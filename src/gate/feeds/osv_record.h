#pragma once

#include "core/json_reader.h"
#include "gate/feeds/feed_draft.h"

namespace tidegate {

/// Whether a JSON document is meant as an OSV record, an array of them, or an answer of OSV's API.
bool IsOsvDocument(const JsonView& root);

/// Adds what such a document says about npm and PyPI packages, or about those of `only`. A record
/// with the wrong shape is an error, since it might have been the one that mattered.
Status ReadOsvDocument(const JsonView& root, std::optional<Ecosystem> only, FeedDraft& draft);

}  // namespace tidegate
