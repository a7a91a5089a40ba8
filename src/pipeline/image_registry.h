#pragma once

#include "pipeline/context.h"
#include "registry-mirror/oci/client.h"

namespace tidegate {

/// A client for the repository of `reference`, which `context` must outlive. Sends nothing yet.
/// Refuses a registry that policy does not approve, as Code::kBadInput, with the lines to add.
Result<oci::Client> OpenRepository(Context& context, const oci::Reference& reference);

}  // namespace tidegate
