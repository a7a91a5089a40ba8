#pragma once

#include <memory>

#include "ecosystems/plugin.h"

namespace tidegate::npm {

std::unique_ptr<const Plugin> MakePlugin();

}  // namespace tidegate::npm
