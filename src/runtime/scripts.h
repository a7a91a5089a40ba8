#pragma once

#include "runtime/toolchain.h"

namespace tidegate {

/// Whose code a job runs.
struct ScriptOwner {
  const AdmittedArchive& archive;
  /// That archive's release, or one that it carries.
  Release release;
  /// The archive's hash, as decisions about its scripts name it.
  std::string integrity;
};

/// The last run of a job, and what is left of those before it.
struct ScriptRun {
  ScriptResult result;
  std::vector<Finding> earlier_findings;
  std::vector<std::string> earlier_keys;
};

/// Runs a job with the downloads that reviewers have pinned. While it is refused files that an
/// approval covers, and did nothing else that blocks, those are fetched into `job.served` and it is
/// run again. `known` has what only the ecosystem knows. Thread-safe.
Result<ScriptRun> RunScript(Context& context, Toolchain& toolchain, const ScriptOwner& owner,
                            ScriptJob& job, const ScriptFacts& known);

/// Has what a job did judged, whether or not its result was cached, adds that to `report`, and pins
/// its downloads. Returns whether that holds the release back; a failure of the job then needs no
/// finding of its own.
Result<bool> ReportScript(Context& context, Toolchain& toolchain, const ScriptOwner& owner,
                          const ScriptJob& job, const ScriptRun& run, ScriptFacts known,
                          Report& report);

/// What is kept of a job beside the image.
Json EvidenceOf(const Release& release, const ScriptResult& result);

/// Why a job did not succeed, and what to do about it. `what` is the subject of the sentence.
Finding DescribeFailure(const Context& context, const Subject& subject, std::string_view what,
                        const ScriptResult& result, std::string next_step,
                        Rule rule = Rule::kScriptFailed);

}  // namespace tidegate
