#pragma once

#include <memory>

#include "store/database.h"
#include "store/postgres/database_url.h"

namespace tidegate::postgres {

/// Connects on first use, and again after a connection breaks. What is true of this machine alone
/// goes in a file in `home`.
std::unique_ptr<Database> OpenDatabase(const DatabaseUrl& url, const Path& home);

}  // namespace tidegate::postgres
