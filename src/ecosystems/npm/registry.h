#pragma once

// The npm registry, reached as policy says. Thread-safe.

#include <cstdint>
#include <vector>

#include "core/npm/spec.h"
#include "core/once_map.h"
#include "ecosystems/mirror.h"
#include "pipeline/context.h"
#include "registry-mirror/npm/packument.h"
#include "resolver/package_manager.h"
#include "verifier/verified_archive.h"

namespace tidegate::npm {

struct KnownRelease {
  ReleaseFacts facts;
  /// Its hash is the registry's.
  Candidate candidate;
  /// Why it was chosen over a better match, if it was.
  std::vector<Finding> explanation;
};

/// Adds what this home remembers to what the registry says.
Result<KnownRelease> DescribeRelease(Context& context, const ClearedName& name,
                                     const Packument& packument, ReleaseFacts facts);

/// A pinned release. Code::kNotFound, here and below, if the registry lacks the name or version.
Result<KnownRelease> LookUpRelease(Context& context, const ClearedName& name);

enum class Freshness : std::uint8_t { kRecent, kCurrent };

/// The best release for a registry spec that the gate allows; failing that, the best. An
/// installer that sees refused releases takes the best in any case.
Result<KnownRelease> ChooseRelease(Context& context, const ClearedName& name, const Spec& spec,
                                   const Target& target, Freshness freshness,
                                   const PackageManager& installer = {});

/// The registry packages that a manifest depends on.
std::vector<PackageId> PackagesNamedBy(const Manifest& manifest);

/// These two take a stale listing if the registry does not answer.
Result<Packument> ReadPackument(Context& context, const ClearedName& name,
                                std::int64_t max_age_seconds,
                                const Suffices<Packument>& suffices = {});
Result<KnownRelease> ReadRelease(Context& context, const ClearedName& release,
                                 std::int64_t max_age_seconds);

/// What choosing versions has read so far. Many ranges share a package, and what was chosen is then
/// checked, so without these each would be read several times in one command.
struct Choices {
  SharedMap<PackageId, Packument> listings;
  SharedMap<Release, KnownRelease> releases;
};

}  // namespace tidegate::npm
