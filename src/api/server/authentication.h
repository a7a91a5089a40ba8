#pragma once

#include <optional>

#include "api/http/message.h"
#include "api/service.h"

namespace tidegate::api {

/// How the server listens.
struct Exposure {
  /// Fails if tokens would cross a network in the clear.
  Status CheckSafe(const ServerSettings& settings) const;

  bool is_loopback = false;
  bool has_tls = false;
};

/// Checks a request's Host, the site that made it and its token, and fills in its origin and
/// caller. Returns the refusal, if there is one.
std::optional<Response> Authenticate(const Snapshot& snapshot, const Exposure& exposure,
                                     Request& request, bool is_for_page = false);

}  // namespace tidegate::api
