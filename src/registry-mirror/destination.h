#pragma once

// Where a request may go. Pure functions, so that they can be tested without a network.

#include <string>

#include "registry-mirror/upstream.h"

struct sockaddr;

namespace tidegate {

/// False for loopback, private, link-local, multicast and reserved addresses, also in IPv6
/// wrappers.
bool IsPublicAddress(const sockaddr& address);
/// Whether `host` is "localhost" or a loopback address.
bool IsLoopbackHost(const std::string& host);
/// Whether `host` is known to be private without asking DNS.
bool IsPrivateHost(const std::string& host);

struct Destination {
  bool send_token = false;
  bool may_be_private = false;
};

/// Decides whether a request on behalf of `upstream` may go to `url`, and on what terms.
Result<Destination> CheckDestination(const Upstream& upstream, const NetworkSettings& network,
                                     const Url& url);

/// The line of policy that would let a request reach `url` at a private address.
std::string PrivateOriginHint(const Url& url);

}  // namespace tidegate
