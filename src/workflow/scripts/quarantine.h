#pragma once

#include "workflow/toolchain.h"

namespace tidegate {

/// Whose code a job runs.
struct ScriptOwner {
  Release release;
  /// Of its archive, or of the one that carries it.
  std::string integrity;
};

/// Fetches and verifies the downloads that reviewers have pinned for it.
Result<std::vector<ServedFile>> FetchPinnedDownloads(Context& context, Toolchain& toolchain,
                                                     const ScriptOwner& owner);

/// Judges what a job did, whether or not its result was cached, and adds that to `report`. Returns
/// whether that holds the release back; a failure of the job then needs no finding of its own.
bool JudgeScript(const Context& context, const ScriptOwner& owner, const ScriptResult& result,
                 Report& report);

/// What is kept of a job beside the image.
Json EvidenceOf(const Release& release, const ScriptResult& result);

/// Why a job did not succeed, and what to do about it. `what` is the subject of the sentence.
Finding DescribeFailure(const Context& context, const Subject& subject, std::string_view what,
                        const ScriptResult& result, std::string next_step);

}  // namespace tidegate
