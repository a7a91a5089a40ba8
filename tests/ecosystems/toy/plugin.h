#pragma once

// The smallest ecosystem. A project lists names in toys.txt. The registry describes the one release
// of each at /NAME, and its archive, at /NAME.toy, is a single file that goes to /opt/toys/NAME.

#include <memory>

#include "ecosystems/plugin.h"

namespace tidegate::toy {

std::unique_ptr<const Plugin> MakePlugin();

}  // namespace tidegate::toy
