// Puts a survey to all of the gate's rules about archives, for builds and the mirror alike. If it
// has native code, these may fetch the release before, so the caller must hold no CoreSlot.
#pragma once

#include <string_view>
#include <vector>

#include "workflow/surveys.h"

namespace tidegate {

/// `listed` is the registry's record. Thread-safe.
std::vector<Finding> JudgeNpmArchive(Context& context, const Candidate& candidate,
                                     const npm::Manifest& listed, const Survey& survey);

/// For a wheel or source archive from the index. Thread-safe.
std::vector<Finding> JudgePythonArchive(Context& context, const Candidate& candidate,
                                        std::string_view filename, const Survey& survey);

/// Its SurveyKey(), made unique within a tree: a lockfile's list of hashes may fit several
/// archives.
std::string SurveyKeyInTree(const npm::AdmittedRelease& admitted);

/// Judges each admitted release whose SurveyKeyInTree() is in `surveys`.
void JudgeNpmArchives(Context& context, const npm::CheckedTree& checked, const Surveys& surveys,
                      Report& report);

}  // namespace tidegate
