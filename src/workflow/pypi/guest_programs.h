#pragma once

#include <string_view>

namespace tidegate::pypi {

/// The text of the programs in guest/.
std::string_view BuildWheelProgram();
std::string_view CompileBytecodeProgram();

}  // namespace tidegate::pypi
