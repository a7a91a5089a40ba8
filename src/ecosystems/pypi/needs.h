#pragma once

#include "ecosystems/pypi/work.h"

namespace tidegate::pypi {

/// From the index, else from the verified archive. Nothing for a source archive that does not
/// promise its metadata. `admitted` may be null if the index serves it. Thread-safe, and runs no
/// package code.
const Result<std::optional<ReleaseNeeds>>& ReadNeeds(Work& work, const IndexedRelease& release,
                                                     const AdmittedRelease* admitted);
/// The same, but builds such a source archive, if it is `admitted`. What waits for review may have
/// its metadata fetched, if the index serves that apart, but never its archive. If that is not
/// enough, or the report says why the build failed, the needs are not `is_read`.
Result<ReleaseNeeds> ReadOrBuildNeeds(Work& work, const IndexedRelease& release,
                                      const AdmittedRelease* admitted, Verdict verdict);

/// Reads what each package needs, as far as the gate allows, and judges them together. An allowed
/// release vouches for what its own metadata names, if `roots` lead to it or are null. The roots of
/// a source build are vouched for by the release that is being built.
///
/// Every package gets a row in the report, and so does a requirement that the gate refuses.
/// Returns the requirements that are left unmet.
std::vector<Demand> Admit(Work& work, PackageSet& set, const Roots* roots);

/// Why a requirement may not even be looked up; nothing if it may.
std::vector<Finding> RefusalOf(const Admission& admission, const Requirement& requirement);

/// With the version if the requirement is exact, and otherwise an empty one.
Release PinnedBy(const Requirement& requirement);

/// The path by which a release that is being built needs its tools.
std::vector<std::string> ViaBuilds(const Work& work, const std::vector<std::string>& via = {});

}  // namespace tidegate::pypi
