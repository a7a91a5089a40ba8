#pragma once

#include "core/settings_reader.h"
#include "gate/policy.h"

namespace tidegate {

/// Reads the [images] table. Keys are read from their files when they are needed, not now.
void ReadImagePolicy(SettingsReader table, const Path& policy_folder, ImagePolicy& images);

}  // namespace tidegate
