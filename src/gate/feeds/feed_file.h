#pragma once

// A stored feed is one SQLite file, written once and then only ever replaced whole. Tables in the
// ledger would make an import hold its write lock, and a flat file would be parsed at every start.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/timestamp.h"
#include "gate/feeds/advisory.h"
#include "gate/feeds/feed_settings.h"
#include "gate/names/bad_names.h"
#include "store/database.h"

namespace tidegate {

/// Kept in `PRAGMA user_version`. A file of another version is refused, and imported again.
inline constexpr std::int64_t kFeedFileVersion = 1;

struct FeedStatus {
  std::string name;
  /// When the source was last read, or last confirmed unchanged.
  Timestamp updated_at = 0;
  FeedFormat format = FeedFormat::kOsv;
  /// The path or redacted URL that it was read from.
  std::string source;
  /// Names; or else advisories, one for each package of a record, and withdrawals.
  std::int64_t entries = 0;
  /// The server's ETag, which holds only for the URL and settings whose hash is `etag_scope`.
  std::string etag;
  std::string etag_scope;
};

struct DatedAdvisory {
  Advisory advisory;
  Timestamp modified_at = 0;
};

/// When each OSV record was last modified, by id.
using RecordDates = std::unordered_map<std::string, Timestamp>;

Path FeedPath(const Path& folder, std::string_view name);
/// The names of the feeds in a folder, which need not exist, sorted.
Result<std::vector<std::string>> ListFeedNames(const Path& folder);

/// Reads one stored feed, as it was when opened. Threads may share it.
class FeedFile {
 public:
  /// Reads only the first pages. That notices a file that was cut off, but not all damage.
  static Result<FeedFile> Open(const Path& folder, const std::string& name);
  /// Reads every page.
  Status CheckIntact() const;

  const FeedStatus& status() const { return status_; }
  Result<std::vector<DatedAdvisory>> AdvisoriesFor(const PackageId& package) const;
  Result<std::optional<Timestamp>> WithdrawalOf(std::string_view id) const;
  /// Fails for a file from tidegate 0.1, which did not list the records that it had no use for.
  Result<RecordDates> DatesOfRecords() const;
  Result<std::optional<ListedName>> ListingOf(const PackageId& package) const;
  Result<std::vector<std::string>> PopularNames(Ecosystem ecosystem) const;

 private:
  FeedFile() = default;
  Result<std::vector<Row>> Query(std::string_view sql, const SqlParameters& parameters = {}) const;
  Error Damaged(std::string_view reason) const;

  std::unique_ptr<Database> database_;
  FeedStatus status_;
};

/// Entries of a source that could not be used, such as invalid names.
struct SkippedEntries {
  std::size_t count = 0;
  std::string first_reason;
};

/// A stored feed being written. Without Commit() it is removed, and nothing else has changed.
class FeedDraft {
 public:
  /// `path` must be the caller's alone, and on the same filesystem as the destination.
  static Result<FeedDraft> Create(const Path& path);
  /// Starts with the entries of a stored feed.
  static Result<FeedDraft> CopyOf(const Path& stored, const Path& path);
  FeedDraft(FeedDraft&&) = default;
  FeedDraft& operator=(FeedDraft&&) = delete;
  ~FeedDraft();

  /// Of two revisions of one advisory, the later is kept.
  Status AddAdvisory(const PackageId& package, const DatedAdvisory& revision);
  Status AddWithdrawal(std::string_view id, Timestamp withdrawn_at);
  /// Notes a record that names no valid package, so that a refresh does not take it for a new one.
  Status AddUnused(std::string_view id, Timestamp modified_at);
  Status RemoveRecords(const std::vector<std::string>& ids);
  /// `target` is the name that was meant, and may be empty.
  Status AddName(const PackageId& package, std::string_view target);
  Status AddRanking(Ecosystem ecosystem, const std::vector<std::string>& names);
  void Skip(std::string reason);

  Result<std::int64_t> CountEntries() const;
  const SkippedEntries& skipped() const { return skipped_; }

  /// Durably replaces the feed of that name in `folder`.
  Status Commit(const FeedStatus& status, const Path& folder);

 private:
  explicit FeedDraft(Path path) : path_(std::move(path)) {}
  Status Connect();

  Path path_;
  std::unique_ptr<Database> database_;
  SkippedEntries skipped_;
};

}  // namespace tidegate
