// The parts of a policy that say whose signatures count, and where repositories may be fetched.
#pragma once

#include <vector>

#include "core/settings_reader.h"
#include "gate/policy.h"

namespace tidegate {

/// Reads `signing_keys` from the table of an npm registry.
void ReadSigningKeys(SettingsReader& table, RegistryPolicy& registry);

/// Reads each [[forge]].
void ReadForges(SettingsReader& root, std::vector<ForgePolicy>& forges);

}  // namespace tidegate
