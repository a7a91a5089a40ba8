// Surveys of archives that were inspected. They read one small file at most.
#pragma once

#include "core/survey.h"
#include "verifier/npm/package_archive.h"
#include "verifier/pypi/source_archive.h"
#include "verifier/pypi/wheel.h"

namespace tidegate {

Survey SurveyOf(const npm::PackageArchive& archive);
Survey SurveyOf(const pypi::Wheel& wheel);
Survey SurveyOf(const pypi::SourceArchive& source);

}  // namespace tidegate
