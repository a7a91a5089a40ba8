#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/load/deeds.h"
#include "runtime/load/module_choice.h"
#include "runtime/script_runner.h"

namespace tidegate {

/// Releases that are loaded in one microVM, in order.
using LoadPlan = std::vector<std::pair<Release, std::vector<ModuleToLoad>>>;

struct LoadOutcome {
  /// Of all the releases together.
  Deeds deeds;
  /// The end of what they printed.
  std::string output;
  /// Why not all was loaded, if that is no fault of theirs.
  std::string failure;
  /// Those of several that hung or were slow, and are to be tried alone with more patience.
  std::set<Release> unfinished;
  /// Covers all that they could see.
  std::string key;
};

/// What all the loads of a command share.
struct LoadBench {
  /// `layer` has the releases' files. An error means that no microVM ran. Thread-safe.
  Result<LoadOutcome> Run(const MayRun& admitted, const LoadPlan& plan, FileTree layer) const;

  ScriptRunner& runner;
  Accelerator accelerator;
  Blob runtime;
  GuestLoader loader;
  std::int64_t timeout_seconds;
};

}  // namespace tidegate
