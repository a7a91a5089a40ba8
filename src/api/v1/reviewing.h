#pragma once

#include <vector>

#include "core/json_writer.h"
#include "workflow/context.h"

namespace tidegate::api {

/// An array, with who asked for each.
Result<Json> WaitingJson(const Store& store, const std::vector<WaitingReview>& waiting);

/// The ledger's, ended ones too, then those of the policy's files.
Result<std::vector<Decision>> DecisionsOnRecord(const Context& context);

}  // namespace tidegate::api
