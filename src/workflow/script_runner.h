#pragma once

#include <optional>
#include <string>
#include <vector>

#include "imagebuild/file_tree.h"
#include "sandbox/changes.h"
#include "workflow/machine.h"

namespace tidegate {

/// Everything that a build script can see.
struct ScriptJob {
  /// For progress messages.
  std::string label;
  /// Lies over the runtime.
  FileTree layer;
  std::vector<TaskStep> steps;
  /// Where it runs, and the only place whose changes are kept.
  std::string folder;
  /// Places inside that folder whose changes are not.
  std::vector<std::string> unwatched;
};

struct ScriptResult {
  bool Succeeded() const {
    return outcome.ending == TaskOutcome::Ending::kExited && outcome.exit_status == 0;
  }

  TaskOutcome outcome;
  /// Untrusted, as is the output.
  std::vector<Change> changes;
  /// The end of what it printed.
  std::string output;
  std::string accelerator;
  bool was_cached = false;
};

/// Runs each job in a microVM of its own, unless the same job has succeeded before.
class ScriptRunner {
 public:
  ScriptRunner(Context& context, Blob runtime) : context_(context), runtime_(std::move(runtime)) {}

  Result<ScriptResult> Run(const ScriptJob& job);

 private:
  Result<std::string> CacheKey(const ScriptJob& job) const;
  Result<std::optional<ScriptResult>> Recall(const std::string& key) const;
  Result<ScriptResult> RunAfresh(const ScriptJob& job, const std::string& key);

  Context& context_;
  Blob runtime_;
  /// Both are made on first use, so that a build with nothing to run needs no QEMU.
  std::optional<Machine> machine_;
  UniqueFd runtime_file_;
};

}  // namespace tidegate
