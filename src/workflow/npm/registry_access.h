#pragma once

// The npm registry, reached as policy says. Thread-safe. Callers ask the gate first.

#include <vector>

#include "registry-mirror/npm/packument.h"
#include "verifier/verified_archive.h"
#include "workflow/context.h"

namespace tidegate::npm {

Result<ReleaseFacts> LookUpRelease(Context& context, const Release& release);

/// From the cache or the registry.
Result<VerifiedArchive> FetchArchive(Context& context, const Release& release,
                                     const ReleaseFacts& facts, const std::vector<Pin>& pins);

}  // namespace tidegate::npm
