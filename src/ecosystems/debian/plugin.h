#pragma once

#include "ecosystems/plugin.h"

namespace tidegate::debian {

/// The packages that a project adds to the Debian runtime. They lie in the runtime's layer, so the
/// toolchain pins them and lays them out.
std::unique_ptr<const Plugin> MakePlugin();

}  // namespace tidegate::debian
