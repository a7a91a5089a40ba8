#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/digest.h"
#include "core/result.h"
#include "core/timestamp.h"

namespace tidegate {

class Database;

struct ImageRecord {
  Digest digest;
  Timestamp built_at = 0;
  /// JSON: what the latest build of this image saw. It lies beside the image, not in it.
  std::string evidence;
  std::vector<std::string> tags;
};

/// Refuses a name that is not an OCI name and tag, or that could be mistaken for a digest.
Status CheckTagName(std::string_view name);

/// The images that were built here. An image exists from the moment that it is recorded.
class ImageIndex {
 public:
  explicit ImageIndex(Database& ledger) : ledger_(ledger) {}

  /// Moves the record's tags to it. `blobs` must already be durable.
  Status Add(const ImageRecord& image, const std::vector<Digest>& blobs) const;
  /// By tag, digest, or unique prefix of a digest.
  Result<ImageRecord> Find(std::string_view reference) const;
  /// Newest first.
  Result<std::vector<ImageRecord>> List() const;
  Status Remove(const Digest& image) const;
  Status RemoveTag(std::string_view name) const;
  /// Those of every image, in hex.
  Result<std::vector<std::string>> Blobs() const;

 private:
  Database& ledger_;
};

}  // namespace tidegate
