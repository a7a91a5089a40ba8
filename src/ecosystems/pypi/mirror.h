#pragma once

// What the mirror may serve of a Python package, for every platform. Nothing means that the
// inquiry's report says why.

#include <optional>

#include "ecosystems/mirror.h"
#include "registry-mirror/pypi/release.h"

namespace tidegate::pypi {

struct ServedProject {
  struct Allowed {
    std::string version;
    /// At least one, each with a hash.
    std::vector<IndexFile> files;
  };
  /// A release of which no file is allowed.
  struct Left : WithheldRelease {
    std::vector<IndexFile> files;
  };

  /// Both are newest first. At least one is allowed.
  std::vector<Allowed> allowed;
  std::vector<Left> withheld;
};

std::optional<ServedProject> ServeProject(MirrorRequest& request, const PackageId& package);
std::optional<Payload> ServeFile(MirrorRequest& request, CheckedArchives& archives,
                                 const PackageId& package, std::string_view filename);
/// The METADATA beside a file (PEP 658), if the index lists a hash for it.
std::optional<Payload> ServeMetadata(MirrorRequest& request, const PackageId& package,
                                     std::string_view filename);

}  // namespace tidegate::pypi
