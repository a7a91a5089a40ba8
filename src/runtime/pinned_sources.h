#pragma once

#include <string_view>

#include "runtime/toolchain.h"
#include "verifier/verified_archive.h"

namespace tidegate {

/// What the gate is told of a package from `source`. The version may be empty.
Candidate CandidateFrom(Release release, const PinnedSource& source);

/// The archive of a release that has a source, from the cache or else from there. A commit comes as
/// a tar file of `folder`, under one top folder; the home holds it to the SHA-256 that it first
/// had.
Result<VerifiedFile> FetchPinnedSource(Context& context, const AdmittedRelease& release,
                                       std::string_view folder = {});

/// Holds each commit's tar file to tidegate.lock, and pins it there, since a SHA-1 can be forged.
Status PinCommits(Toolchain& toolchain, const AdmittedSet& admitted);

}  // namespace tidegate
