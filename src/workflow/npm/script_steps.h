#pragma once

#include <string>
#include <vector>

#include "core/target.h"
#include "sandbox/task.h"
#include "verifier/npm/package_archive.h"
#include "workflow/base/guest_environment.h"

namespace tidegate::npm {

/// The commands of a package's install scripts, each in the environment that npm would give it.
/// `path` is where the package lies below /app. Nothing comes from the host.
Result<std::vector<TaskStep>> ScriptSteps(const std::string& path,
                                          const PackageDescription& package, const Target& target,
                                          const RuntimeLayout& layout);

/// Whether a script's command says that it builds an addon, or downloads one that it could build.
bool CallsForCompiler(const PackageDescription& package);

}  // namespace tidegate::npm
