#pragma once

#include <functional>

#include "core/json_writer.h"
#include "workflow/npm/installation.h"
#include "workflow/toolchain.h"

namespace tidegate::npm {

/// Given the optional packages whose scripts have failed, the entries that stay.
using Reselect = std::function<PathSet(const PathSet& failed)>;

struct ScriptPhase {
  Context& context;
  Toolchain& toolchain;
  const LockTree& tree;
  const Target& target;
  Reselect reselect;
};

/// Runs and judges the install scripts that policy does not skip, dependencies first, and applies
/// what each changed in its own folder. An optional package whose script fails is removed, as npm
/// removes it; any other failure goes into `report`. The toolchain gets the evidence of each
/// package that ran.
void RunInstallScripts(const ScriptPhase& phase, Installation& installation, Report& report);

}  // namespace tidegate::npm
