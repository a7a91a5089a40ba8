#pragma once

#include "resolver/pypi/pylock_writer.h"
#include "workflow/pypi/work.h"

namespace tidegate::pypi {

/// Which earlier pins a new lockfile drops.
struct Renewal {
  std::vector<std::string> names;
  bool all = false;
};

/// Resolves a project, keeping the pins that it has, for its pylock.toml. The result is of no use
/// if the report blocks.
Pylock ResolvePylock(Work& work, const PythonProject& project, const Renewal& renewal);

/// What to save in a manifest for a requirement that was asked for: with a lower bound on the
/// version that `pylock` pins, as uv does, unless it already says which versions it wants.
std::string RequirementToSave(Requirement requirement, const Pylock& pylock);

}  // namespace tidegate::pypi
