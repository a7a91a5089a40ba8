#pragma once

// What the mirror may serve of an npm package. Nothing means that the inquiry's report says why.

#include <map>
#include <optional>

#include "ecosystems/npm/registry.h"

namespace tidegate::npm {

struct ServedPackument {
  /// Both are newest first. At least one is allowed.
  std::vector<KnownRelease> allowed;
  std::vector<WithheldRelease> withheld;
  /// Each names an allowed release.
  std::map<std::string, std::string> tags;
};

std::optional<ServedPackument> ServePackument(MirrorRequest& request, const PackageId& package);
std::optional<KnownRelease> ServeRelease(MirrorRequest& request, const Release& release);
std::optional<Payload> ServeArchive(MirrorRequest& request, CheckedArchives& archives,
                                    const Release& release);

}  // namespace tidegate::npm
