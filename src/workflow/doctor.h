#pragma once

#include <vector>

#include "pipeline/context.h"
#include "sandbox/host_checks.h"

namespace tidegate {

/// What this machine has and lacks for building and running images. Contacts no upstream.
std::vector<HostCheck> Diagnose(Context& context, const Path& policy_file);

}  // namespace tidegate
