#pragma once

#include <string>

#include "core/pypi/core_metadata.h"

namespace tidegate::pypi {

/// The licence that a release declares, as an SPDX expression where that is possible: from
/// License-Expression, else a License field that names one, else the classifiers. Several
/// classifiers are joined by AND, since they do not say whether there is a choice. A family that is
/// named without a version stays so ("BSD"), and other short text stays as written. Empty if the
/// release says nothing, or only quotes a licence with no known title.
std::string DeclaredLicense(const CoreMetadata& metadata);

}  // namespace tidegate::pypi
