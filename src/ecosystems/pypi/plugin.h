#pragma once

#include <memory>

#include "ecosystems/plugin.h"

namespace tidegate::pypi {

std::unique_ptr<const Plugin> MakePlugin();

}  // namespace tidegate::pypi
