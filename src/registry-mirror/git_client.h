#pragma once

#include <string>

#include "core/digest.h"
#include "registry-mirror/http_client.h"

namespace tidegate {

/// Asks a repository, by git's smart HTTP protocol, for one commit without its history. The pack
/// that this gives is not verified. Any failure is Code::kUnavailable.
Result<std::string> FetchGitPack(HttpClient& http, const Upstream& upstream, const Url& repository,
                                 const Hash& commit);

}  // namespace tidegate
