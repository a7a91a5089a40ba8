#pragma once

// Makes the runtime's extra packages work, by running their maintainer scripts in a microVM.
//
// Reading alternatives and caches off the packages would need no VM, but they declare neither:
// both are made by shell scripts and by programs in the packages themselves, such as fc-cache.

#include "runtime/debian/runtime.h"
#include "runtime/script_runner.h"

namespace tidegate {

/// The step of BuildRuntimeLayer() that does so. Its notes say what the image still lacks. Without
/// `may_run_code` it runs nothing, and names the scripts. The arguments must outlive it.
Result<LayerStep> ConfigureExtras(Context& context, const PinnedRuntime& runtime,
                                  ScriptRunner& runner, bool may_run_code);

/// The shell script that runs in the microVM.
std::string_view ConfigureProgram();

}  // namespace tidegate
