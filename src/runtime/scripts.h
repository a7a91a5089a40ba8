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

/// Fetches and verifies the downloads that reviewers have pinned for it.
Result<std::vector<ServedFile>> FetchPinnedDownloads(Context& context, Toolchain& toolchain,
                                                     const ScriptOwner& owner);

/// Has what a job did judged, whether or not its result was cached, and adds that to `report`.
/// `run` has what only the ecosystem knows. Returns whether that holds the release back; a failure
/// of the job then needs no finding of its own.
bool ReportScript(const Context& context, Toolchain& toolchain, const ScriptOwner& owner,
                  const ScriptJob& job, const ScriptResult& result, ScriptFacts run,
                  Report& report);

/// What is kept of a job beside the image.
Json EvidenceOf(const Release& release, const ScriptResult& result);

/// Why a job did not succeed, and what to do about it. `what` is the subject of the sentence.
Finding DescribeFailure(const Context& context, const Subject& subject, std::string_view what,
                        const ScriptResult& result, std::string next_step,
                        Rule rule = Rule::kScriptFailed);

}  // namespace tidegate
