#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/json_writer.h"
#include "imagebuild/file_tree.h"
#include "sandbox/changes.h"
#include "workflow/machine.h"

namespace tidegate {

/// Everything that a build script can see.
struct ScriptJob {
  /// What it does, for progress messages: "Running the install scripts of esbuild@0.25.0".
  std::string label;
  /// Stored layers, lowest first, and what lies over them.
  std::vector<Blob> base;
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
  /// Names the changes, if it succeeded.
  std::optional<Digest> changes_digest;
  /// Untrusted, as is the output.
  std::vector<Change> changes;
  /// The end of what it printed.
  std::string output;
  std::string accelerator;
  bool was_cached = false;
};

/// What is kept of a job beside the image.
Json EvidenceOf(const Release& release, const ScriptResult& result);

/// Why a job did not succeed, and what to do about it. `what` is the subject of the sentence.
Finding DescribeFailure(const Context& context, const Subject& subject, std::string_view what,
                        const ScriptResult& result, std::string next_step);

/// Runs each job in a microVM of its own, unless the same job has succeeded before.
class ScriptRunner {
 public:
  explicit ScriptRunner(Context& context) : context_(context) {}

  Result<ScriptResult> Run(const ScriptJob& job);

 private:
  Result<std::optional<ScriptResult>> Recall(const std::string& key) const;
  Result<ScriptResult> RunAfresh(const ScriptJob& job, const std::string& key);

  Context& context_;

  /// Both are made on first use, so that a build with nothing to run needs no QEMU.
  std::optional<Machine> machine_;
  std::map<Digest, UniqueFd> open_layers_;
};

}  // namespace tidegate
