#pragma once

#include "workflow/pypi/work.h"

namespace tidegate::pypi {

/// The well-formed requirements in the text of a METADATA or PKG-INFO file, for any platform or
/// extra.
std::vector<Requirement> RequirementsIn(std::string_view metadata);

/// Whether the gate lets a release's needs be read. What waits for review may have its metadata
/// fetched, if the index serves that apart, but never its archive.
bool MayReadNeeds(const IndexedRelease& release, Verdict verdict);

/// From the index, else from the verified archive. Nothing for a source archive that does not
/// promise its metadata. Thread-safe, and runs no package code.
const Result<std::optional<ReleaseNeeds>>& ReadNeeds(Work& work, const IndexedRelease& release);

/// The same, but builds such a source archive, if `verdict` allows the release. If it does not, or
/// the report says why the build failed, the needs are not `is_read`.
Result<ReleaseNeeds> ReadOrBuildNeeds(Work& work, const IndexedRelease& release, Verdict verdict);

}  // namespace tidegate::pypi
