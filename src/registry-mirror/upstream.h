#pragma once

// Upstreams, and where a request on behalf of one may go. Pure functions, so that they can be
// tested without a network.

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "registry-mirror/url.h"

namespace tidegate {

struct OperatorSettings;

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
  /// False if a package named it. Its own origin is then held to the rules for any other.
  bool is_in_policy = true;
  /// Of its ecosystem's package manager, for a login and for authorities. May be null.
  std::shared_ptr<const OperatorSettings> settings;
};

struct NetworkSettings {
  bool offline = false;
  /// Empty leaves it to https_proxy, http_proxy and no_proxy.
  std::string proxy;
  /// Empty leaves it to the upstream's settings, to SSL_CERT_FILE, or else to the system's store.
  std::string ca_file;
  /// How long a connection may take to open, or a transfer may stall.
  std::int64_t timeout_seconds = 30;
  std::int64_t retries = 3;
  /// Origins besides an upstream's own that may be at a private address.
  std::vector<std::string> private_origins;
};

/// Whether `host` is "localhost" or a loopback address.
bool IsLoopbackHost(const std::string& host);
/// Whether `host` is known to be private without asking DNS: a loopback, private, link-local,
/// multicast or reserved address, also in an IPv6 wrapper.
bool IsPrivateHost(const std::string& host);

struct Endpoint {
  auto operator<=>(const Endpoint&) const = default;

  /// Numeric.
  std::string address;
  std::uint64_t port = 0;
};

struct Destination {
  bool MayConnectTo(const Endpoint& endpoint) const;

  bool send_token = false;
  bool may_be_private = false;
  /// The private endpoints that it may share with the upstream.
  std::set<Endpoint> shared;
};

/// Whether `url` may be at the same private address as its upstream, as behind a transparent cache.
/// TLS then proves that this server answers for both names.
bool MayShareAddress(const Upstream& upstream, const Url& url);

/// Decides whether a request on behalf of `upstream` may go to `url`, and on what terms. `own` is
/// where the upstream has answered over verified TLS. What DNS says is not enough: whoever runs an
/// upstream can give its name any address.
Result<Destination> CheckDestination(const Upstream& upstream, const NetworkSettings& network,
                                     const Url& url, const std::set<Endpoint>& own = {});

/// The line of policy that would let a request reach `url` at a private address.
std::string PrivateOriginHint(const Url& url);

}  // namespace tidegate
