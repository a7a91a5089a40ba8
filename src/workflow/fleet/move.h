#pragma once

#include <cstdint>
#include <string>

#include "workflow/context.h"

namespace tidegate::fleet {

struct Moved {
  /// An earlier run had committed it, and the counts are zero.
  bool was_done_before = false;
  std::uint64_t rows = 0;
  std::uint64_t blobs = 0;
  /// The hash of the audit log's last entry, which verified in PostgreSQL.
  std::string log_hash;
  /// Where the URL is kept from now on.
  Path url_file;
};

/// Copies a home's ledger into the PostgreSQL database that the environment or the home names, and
/// its blobs into `repository`. The ledger arrives whole or not at all, so after a failure this can
/// be run again. The home's own files stay.
Result<Moved> MoveHome(const ContextOptions& options, const std::string& repository,
                       Progress& progress);

}  // namespace tidegate::fleet
