#pragma once

#include <string>

#include "core/operator_settings.h"
#include "registry-mirror/upstream.h"

namespace tidegate {

/// The login that the operator's settings have for a request to `url` on behalf of `upstream`. Null
/// if there is none, and for any origin but the upstream's own.
const Login* LoginFor(const Upstream& upstream, const Url& url);

/// The Authorization header's value for that request, or an empty one. token_env outranks a login.
Result<std::string> AuthorizationFor(const Upstream& upstream, const Url& url);

/// The next step when that request was answered with 401 or 403.
std::string LoginHint(const Upstream& upstream, const Url& url);

}  // namespace tidegate
