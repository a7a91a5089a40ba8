// Surveys of archives, remembered by the integrity string under which an image lists the package.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/survey.h"
#include "workflow/npm/tree_check.h"
#include "workflow/pypi/catalog.h"

namespace tidegate {

using Surveys = std::map<std::string, Survey>;

/// In one transaction.
Status SaveSurveys(const Store& store, const Surveys& surveys);
/// Leaves out those that are not remembered.
Result<Surveys> FindSurveys(const Store& store, const std::vector<std::string>& integrities);

/// `pins` may not be empty.
std::string SurveyKey(const std::vector<Pin>& pins);

/// These fetch, verify and survey an archive, and neither recall nor save. Thread-safe; the caller
/// must hold no CoreSlot, and has asked the gate about the release.
Result<Survey> FetchSurvey(Context& context, const npm::AdmittedRelease& admitted);
Result<Survey> FetchSurvey(Context& context, const pypi::IndexedRelease& indexed);

/// The remembered survey, or else one that is fetched and saved.
Result<Survey> ObtainSurvey(Context& context, const npm::AdmittedRelease& admitted);
Result<Survey> ObtainSurvey(Context& context, const pypi::IndexedRelease& indexed);

}  // namespace tidegate
