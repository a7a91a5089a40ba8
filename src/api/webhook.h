#pragma once

#include <string>

#include "api/settings.h"
#include "registry-mirror/upstream.h"

namespace tidegate::api {

/// Posts JSON to the settings' webhook, following no redirect. Succeeds only with a 2xx status.
Status CallWebhook(const ServerSettings& settings, const NetworkSettings& network,
                   const std::string& json);

}  // namespace tidegate::api
