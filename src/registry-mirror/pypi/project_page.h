#pragma once

#include <string_view>
#include <vector>

#include "core/package_id.h"
#include "registry-mirror/pypi/release.h"

namespace tidegate::pypi {

/// An index's answer about one package, in the Simple API's JSON (PEP 691) or HTML (PEP 503).
struct ProjectPage {
  /// Where it was found, after redirects. Its links are relative to this.
  Url url;
  std::string_view media_type;
  std::string_view body;
};

/// Newest first. Files that VersionInFilename() does not know are left out. Anything but a page
/// about `package`, such as a sign-in form, is Code::kUnavailable.
Result<std::vector<IndexRelease>> ReadProjectPage(const ProjectPage& page,
                                                  const PackageId& package);

}  // namespace tidegate::pypi
