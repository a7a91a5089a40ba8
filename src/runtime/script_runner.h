#pragma once

#include <string>
#include <vector>

#include "core/behaviour.h"
#include "core/limits.h"
#include "core/once_map.h"
#include "imagebuild/file_tree.h"
#include "pipeline/context.h"
#include "runtime/machine.h"
#include "sandbox/changes.h"
#include "sandbox/task.h"
#include "store/blob_store.h"

namespace tidegate {

inline constexpr std::int64_t kMostScriptProcesses = 512;
inline constexpr std::uint64_t kMostScriptOutputBytes = 64 * limits::kMiB;

/// For a path that is relative to the project, or starts with "~/".
std::string PathInImage(std::string_view path);

/// Everything that a build script can see.
struct ScriptJob {
  /// What it does, for progress messages: "Running the install scripts of esbuild@0.25.0".
  std::string label;
  /// Stored layers, lowest first, and what lies over them.
  std::vector<Blob> base;
  FileTree layer;
  std::vector<TaskStep> steps;
  std::string workdir;
  /// The only place whose changes are kept; see Task for all three.
  std::string watched_folder;
  std::vector<std::string> only_paths;
  std::vector<std::string> unwatched;
  /// Whether those paths, and those of the changes, are the short ones that PathInImage() takes.
  bool has_short_paths = false;
  /// Each with its hash.
  std::vector<ServedFile> served;
  /// False only if it runs no package's code but the runtime's.
  bool is_observed = true;
  /// Whether exiting with an error is a result to build on, and so to remember.
  bool may_fail = false;
  /// Whether it has a compiler, and so needs far longer under emulation.
  bool compiles = false;
  /// A run that was refused a request is remembered however it exits. This runs it again.
  bool retries_failure = false;
  /// If not, nothing is gained by running it twice to compare.
  bool shapes_image = true;
  /// In place of the policy's limit for scripts.
  std::optional<std::int64_t> timeout_seconds;
};

struct ScriptResult {
  bool HasExited() const { return outcome.ending == TaskOutcome::Ending::kExited; }
  bool Succeeded() const { return HasExited() && outcome.exit_status == 0; }

  TaskOutcome outcome;
  /// Names the changes, if it succeeded.
  std::optional<Digest> changes_digest;
  /// Untrusted, as is the output.
  std::vector<Change> changes;
  /// The end of what it printed.
  std::string output;
  std::string accelerator;
  bool was_cached = false;
  /// Those that it had, unless it was cached.
  TaskLimits limits;
  /// If it was run twice, the paths at which the two runs differ.
  std::vector<std::string> varying_paths;
  /// Covers all that it could see.
  std::string key;
};

/// Runs each job in a microVM of its own, unless the same job has been run before. Thread-safe.
class ScriptRunner {
 public:
  /// With `checks_reproducibility`, each job that succeeds is run again, and the two compared.
  ScriptRunner(Context& context, bool checks_reproducibility)
      : context_(context), checks_reproducibility_(checks_reproducibility) {}

  Result<ScriptResult> Run(const MayRun& admitted, const ScriptJob& job);
  /// Readies the home for microVMs, as the first job that is not cached would.
  Result<Accelerator> Prepare();
  bool checks_reproducibility() const { return checks_reproducibility_; }

 private:
  Result<std::optional<ScriptResult>> Recall(const std::string& key) const;
  Status Remember(const std::string& key, const ScriptResult& result) const;
  Result<ScriptResult> RunAfresh(const MayRun& admitted, const ScriptJob& job);

  Context& context_;
  const bool checks_reproducibility_;
  /// Both are made on first use, so that a build with nothing to run needs no QEMU.
  std::once_flag machine_made_;
  std::optional<Result<Machine>> machine_;
  OnceMap<Digest, Result<UniqueFd>> open_layers_;
};

}  // namespace tidegate
