#pragma once

#include "workflow/pypi/package_set.h"
#include "workflow/pypi/work.h"

namespace tidegate::pypi {

/// Reads what each package needs, as far as the gate allows, and judges them together. An allowed
/// release vouches for what its own metadata names, if `roots` lead to it or are null. The roots of
/// a source build are vouched for by the release that is being built.
///
/// Every package gets a row in the report, and so does a requirement that the gate refuses.
/// Returns the requirements that are left unmet.
std::vector<Demand> Admit(Work& work, PackageSet& set, const Roots* roots);

/// Why a requirement may not even be looked up; nothing if it may.
std::vector<Finding> RefusalOf(const Gate& gate, const Requirement& requirement);

/// With the version if the requirement is exact, and otherwise an empty one.
Release PinnedBy(const Requirement& requirement);

/// The path by which a release that is being built needs its tools.
std::vector<std::string> ViaBuilds(const Work& work, const std::vector<std::string>& via = {});

}  // namespace tidegate::pypi
