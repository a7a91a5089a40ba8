// The gate's rules about what an archive holds. They read surveys, so an archive that was surveyed
// once can be judged again without being opened.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/npm/manifest.h"
#include "core/survey.h"
#include "gate/gate.h"
#include "gate/publication.h"

namespace tidegate {

/// Raises disguised-executable and shadowed-command.
std::vector<Finding> JudgeSurvey(const Gate& gate, const Candidate& candidate,
                                 const Survey& survey);

/// Raises manifest-mismatch. `listed` is the registry's record of the npm release.
std::vector<Finding> JudgeAgainstRegistry(const Gate& gate, const Candidate& candidate,
                                          const npm::Manifest& listed, const Survey& survey);

/// Nothing if that release has no archive to compare with.
using EarlierSurveyor = std::function<Result<std::optional<Survey>>(const Release& earlier)>;

/// Raises new-executable. It asks `survey_earlier` only if `survey` has an executable, and only
/// about a release that the lists do not deny.
std::vector<Finding> JudgeAgainstEarlier(const Gate& gate, const Policy& policy,
                                         const Candidate& candidate, const Survey& survey,
                                         const EarlierSurveyor& survey_earlier);

/// Makes a finding a warning if its detail says that honest releases commonly do the same. It
/// reads only what an image's evidence keeps, so an image is judged as its build was.
Finding SoftenedIfEveryday(Finding finding);

}  // namespace tidegate
