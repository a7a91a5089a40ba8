#pragma once

// A backup is a folder with the home's own layout, and a backup.json that lists each file with its
// SHA-256. That is written last, so a folder without one was never finished.

#include <cstdint>
#include <string>
#include <vector>

#include "workflow/home/home.h"

namespace tidegate {

struct BackupSummary {
  Timestamp made_at = 0;
  std::size_t files = 0;
  std::uint64_t size_bytes = 0;
  /// The hash of the log's last entry.
  std::string log_hash;
};

/// Copies all that cannot be fetched again into a new or empty folder, while other processes go on
/// using the home. The ledger is as it was at one moment. On failure the folder is left empty.
Result<BackupSummary> BackUpHome(const ContextOptions& options, const Path& folder,
                                 Progress& progress);

enum class Restoring : std::uint8_t {
  /// Files that the home has are kept, since they may be newer.
  kWhatIsLost,
  kEverything,
};

struct Restored {
  /// Counts the files that were put back.
  BackupSummary summary;
  bool has_restored_ledger = false;
  /// Files of the home that differ from the backup's, relative to the home.
  std::vector<std::string> kept;
  /// Where the files that were replaced are. Empty if there were none.
  Path set_aside;
};

/// Checks the whole backup before it changes anything, and deletes nothing. Refuses to replace the
/// ledger under a running server. After a failure or a kill, it can be run again.
Result<Restored> RestoreHome(const ContextOptions& options, const Path& folder, Restoring what,
                             Progress& progress);

}  // namespace tidegate
