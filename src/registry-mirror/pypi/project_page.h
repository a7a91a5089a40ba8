#pragma once

#include <string>
#include <string_view>

#include "core/package_id.h"
#include "registry-mirror/url.h"

namespace tidegate::pypi {

/// An index's answer about one package, in the Simple API's JSON (PEP 691) or HTML (PEP 503).
struct ProjectPage {
  /// Where it was found, after redirects. Its links are relative to this.
  Url url;
  std::string_view media_type;
  std::string_view body;
  std::string_view etag;
};

/// The bytes of its Listing. Files that VersionInFilename() does not know are left out. Anything
/// but a page about `package`, such as a sign-in form, is Code::kUnavailable.
Result<std::string> DigestProjectPage(const ProjectPage& page, const PackageId& package);

}  // namespace tidegate::pypi
