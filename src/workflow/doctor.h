#pragma once

#include <vector>

#include "sandbox/host_checks.h"
#include "workflow/context.h"

namespace tidegate {

/// What this machine has and lacks for building and running images. Contacts no upstream.
std::vector<HostCheck> Diagnose(Context& context, const Path& policy_file);

}  // namespace tidegate
