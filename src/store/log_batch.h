#pragma once

#include <vector>

#include "store/audit_log.h"

namespace tidegate {

/// Appends entries that have a time and an event, and gives each its number and hash. They have
/// those even if the commit then fails, so that IsInLog() can tell whether it took effect.
Status AppendToLog(Database& ledger, std::vector<LogEntry>& entries);

Result<bool> IsInLog(Database& ledger, const LogEntry& entry);

}  // namespace tidegate
