#pragma once

// The registries as the mirror reads them: when one does not answer, what it last said stands in.
// Callers ask the gate about a name first.

#include "registry-mirror/pypi/release.h"
#include "workflow/npm/registry_access.h"

namespace tidegate::mirror {

/// Whether a cached listing has what is asked for. If not, the registry is asked again, so that
/// only the registry ever says that something does not exist.
template <typename Listing>
using Suffices = std::function<bool(const Listing&)>;

using PythonReleases = std::vector<pypi::IndexRelease>;

Result<npm::Packument> ReadPackument(Context& context, const PackageId& package,
                                     std::int64_t max_age_seconds,
                                     const Suffices<npm::Packument>& suffices = {});
Result<PythonReleases> ReadProject(Context& context, const PackageId& package,
                                   std::int64_t max_age_seconds,
                                   const Suffices<PythonReleases>& suffices = {});

/// Code::kNotFound if the registry lacks the name or the version.
Result<npm::KnownRelease> ReadNpmRelease(Context& context, const Release& release,
                                         std::int64_t max_age_seconds);

/// What the gate was told of a release that was seen before, from the cache if it is still there.
Result<Candidate> RecallCandidate(Context& context, const Release& release);

}  // namespace tidegate::mirror
