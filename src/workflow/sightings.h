#pragma once

#include <optional>

#include "workflow/context.h"

namespace tidegate {

/// For a name that the registry does not have. A name that is already approved is not remembered.
Status RememberAbsence(Context& context, const PackageId& package);

/// Completes what the registry says of a release with what this home remembers.
Result<RegistryFacts> RecallFacts(Context& context, const Release& release,
                                  std::optional<Timestamp> published);

}  // namespace tidegate
