#include "workflow/pypi/guest_programs.h"

#include "core/embedded.h"

namespace tidegate::pypi {

std::string_view BuildWheelProgram() {
  return EMBEDDED_FILE(build_wheel_py);
}

std::string_view CompileBytecodeProgram() {
  return EMBEDDED_FILE(compile_bytecode_py);
}

}  // namespace tidegate::pypi
