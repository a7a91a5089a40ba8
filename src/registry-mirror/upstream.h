#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "registry-mirror/url.h"

namespace tidegate {

/// An approved registry, index or mirror.
struct Upstream {
  Url url;
  /// The environment variable that holds its token, if it has one. The token itself is read only
  /// when a request is sent, so that no setting, log or error can hold it.
  std::string token_env;
  /// Whether this origin may be plain http away from loopback.
  bool allow_http = false;
  /// If not empty, the only other origins that its links and redirects may lead to.
  std::vector<std::string> file_origins;
};

struct NetworkSettings {
  bool offline = false;
  /// Empty leaves it to https_proxy, http_proxy and no_proxy.
  std::string proxy;
  /// Empty leaves it to SSL_CERT_FILE, or else the system's store.
  std::string ca_file;
  /// How long a connection may take to open, or a transfer may stall.
  std::int64_t timeout_seconds = 30;
  std::int64_t retries = 3;
  /// Origins besides an upstream's own that may be at a private address.
  std::vector<std::string> private_origins;
};

}  // namespace tidegate
