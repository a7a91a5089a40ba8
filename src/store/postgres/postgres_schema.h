#pragma once

#include "store/database.h"

namespace tidegate::postgres {

/// Makes an empty ledger, unless there is one. Refuses a schema that holds anything else.
Status CreateSchema(Database& database);

/// Brings a ledger up to date. A missing one is never made here, since an empty ledger lacks the
/// fleet's rejections. One from a later tidegate is refused and left as it is.
Status UpdateSchema(Database& database);

}  // namespace tidegate::postgres
