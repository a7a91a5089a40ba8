#pragma once

// A command sees a whole tree at once, and judges it together. The mirror sees one name at a time,
// so what allowed releases depend on is kept in the ledger.

#include "gate/vouching.h"
#include "store/vouches.h"
#include "workflow/context.h"

namespace tidegate::mirror {

/// Whether a release with these findings vouches for its dependencies.
bool MayVouch(const std::vector<Finding>& findings);
/// Whether a voucher is all that it lacks for that.
bool LacksOnlyVoucher(std::vector<Finding> findings);

/// Keeps those that need a voucher. Each release must be allowed, by its registry's facts.
Status RememberVouches(Context& context, Dependants dependants);
/// The same for packages that JudgeTogether() put in `report`, which is told of a failure.
void RememberVouches(Context& context, const std::vector<Dependant>& packages, Report& report);

/// Whether a release that today's policy allows is known to depend on it.
Result<bool> IsVouchedFor(Context& context, const PackageId& package);

}  // namespace tidegate::mirror
