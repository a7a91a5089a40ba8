#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/json_writer.h"
#include "core/target.h"
#include "ecosystems/npm/installation.h"
#include "imagebuild/file_tree.h"
#include "runtime/base/guest_environment.h"
#include "runtime/toolchain.h"
#include "sandbox/changes.h"
#include "sandbox/task.h"
#include "verifier/npm/package_archive.h"

namespace tidegate::npm {

/// The commands of a package's install scripts, each in the environment that npm would give it.
/// `path` is where the package lies below /app. Nothing comes from the host.
Result<std::vector<TaskStep>> ScriptSteps(const std::string& path,
                                          const PackageDescription& package, const Target& target,
                                          const RuntimeLayout& layout);

/// Given the optional packages whose scripts have failed, the entries that stay.
using Reselect = std::function<PathSet(const PathSet& failed)>;

struct ScriptPhase {
  Context& context;
  Toolchain& toolchain;
  const AdmittedSet& admitted;
  const LockTree& tree;
  const Target& target;
  Reselect reselect;
};

/// Runs and judges the install scripts that are not skipped, dependencies first, and applies
/// what each changed in its own places. An optional package whose script fails is removed, as npm
/// removes it; any other failure goes into `report`. The toolchain gets the evidence of each
/// package that ran.
void RunInstallScripts(const ScriptPhase& phase, Installation& installation, Report& report);

/// Says which of the project's settings keep which packages' scripts from running.
void NoteForbiddenScripts(const Context& context, const Installation& installation);

/// Whether the policy, the project or a reviewer keeps the scripts at `path` from running.
bool IsSkipped(const Context& context, const Installation& installation, const std::string& path);

/// The releases whose scripts do not run: all that have any, or those that the policy, the project
/// or a reviewer skips.
std::vector<std::string> SkippedScripts(const Context& context, const Installation& installation,
                                        bool skips_all);

}  // namespace tidegate::npm
