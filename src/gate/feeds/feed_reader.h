#pragma once

#include <cstdint>

#include "core/limits.h"
#include "gate/feeds/feed_file.h"

namespace tidegate {

/// For a download, and for a file that is read whole: any but a zip.
inline constexpr std::uint64_t kMaxFeedBytes = limits::kGiB;
/// For one record in a zip or folder.
inline constexpr std::uint64_t kMaxRecordBytes = 32 * limits::kMiB;

/// These recognise the content, add it to `draft`, and return what it was. It must agree with
/// `source.format`, if that is set. What is wrong with the content is Code::kBadInput.
Result<FeedFormat> ReadFeedFile(int fd, const FeedSource& source, FeedDraft& draft);
/// Reads the .json files at any depth, except hidden ones and those behind links to folders.
Result<FeedFormat> ReadFeedFolder(const Path& folder, const FeedSource& source, FeedDraft& draft);
/// Reads one .json file of a zip, folder or bucket.
Status ReadRecordFile(std::string_view name, std::string_view content, const FeedSource& source,
                      FeedDraft& draft);

}  // namespace tidegate
