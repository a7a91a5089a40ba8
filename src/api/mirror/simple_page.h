#pragma once

#include <string>

#include "workflow/mirror/pypi_offer.h"

namespace tidegate::api {

/// A project's page in the Simple API. Its links are relative, to /pypi/files/NAME/FILE.
///
/// With `explains_as_yanks`, withheld releases are shown as yanked, with the reason. pip and uv
/// pass those over unless one is pinned, and its file is then refused, with the reason again.
std::string SimpleJson(const PackageId& package, const mirror::PypiOffer& offer,
                       bool explains_as_yanks);
std::string SimpleHtml(const PackageId& package, const mirror::PypiOffer& offer,
                       bool explains_as_yanks);

}  // namespace tidegate::api
