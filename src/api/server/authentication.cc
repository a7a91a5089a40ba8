#include "api/server/authentication.h"

#include <arpa/inet.h>

#include <algorithm>

#include "api/access/tokens.h"
#include "api/route.h"
#include "api/settings.h"
#include "core/text.h"

namespace tidegate::api {
namespace {

/// A page can point a name of its own at this server, but not an address.
bool IsOurHost(const ServerSettings& settings, std::string_view host_and_port) {
  const bool is_bracketed = Consume(host_and_port, "[");
  auto [host, port] = Cut(host_and_port, is_bracketed ? "]" : ":");
  if (is_bracketed && !port.empty() && !Consume(port, ":")) return false;
  if (!port.empty() && !ParseUnsigned(port)) return false;
  const std::string name = ToLower(host);
  in6_addr address{};
  return inet_pton(is_bracketed ? AF_INET6 : AF_INET, name.c_str(), &address) == 1 ||
         name == "localhost" || std::ranges::count(settings.hosts, name) > 0 ||
         (settings.proxy_url && settings.proxy_url->host() == name);
}

std::string SecretIn(std::string_view authorization) {
  const auto [scheme, rest] = Cut(authorization, " ");
  const std::string_view value = Trim(rest);
  if (ToLower(scheme) == "bearer") return std::string(value);
  if (ToLower(scheme) != "basic") return {};
  const std::string pair = FromBase64(value).value_or("");
  const auto [user, password] = Cut(pair, ":");
  return std::string(password.empty() ? user : password);
}

bool WasForwarded(const Request& request) {
  return !request.Header("forwarded").empty() || !request.Header("x-forwarded-for").empty();
}

/// A browser may add a password that it was once given, and loopback needs none, so no other site
/// may have it send anything. An image or a link has no Origin, but does have Sec-Fetch-Site.
std::optional<Response> RefuseOtherSites(const ServerSettings& settings, const Request& request,
                                         bool is_for_page) {
  if (const std::string origin = ToLower(request.Header("origin")); !origin.empty()) {
    if (origin == request.origin || std::ranges::count(settings.origins, origin) > 0)
      return std::nullopt;
    return Problem(403, fmt::format("pages of '{:.100}' may not use this server", origin),
                   "the operator can add it to server.origins");
  }
  const std::string_view site = request.Header("sec-fetch-site");
  const bool is_link_to_page = is_for_page && request.Header("sec-fetch-dest") == "document";
  if (site.empty() || site == "none" || site == "same-origin" || is_link_to_page)
    return std::nullopt;
  return Problem(403, "pages of other sites may not use this server",
                 "open the address yourself, or link to the web page at /");
}

}  // namespace

Status Exposure::CheckSafe(const ServerSettings& settings) const {
  if (is_loopback || has_tls || settings.proxy_url) return Ok{};
  return Error(Code::kBadInput, "off loopback, the server needs TLS")
      .Hint(
          "set server.tls_certificate and server.tls_key, or server.proxy_url if a proxy ends TLS");
}

std::optional<Response> Authenticate(const Snapshot& snapshot, const Exposure& exposure,
                                     Request& request, bool is_for_page) {
  const ServerSettings& settings = *snapshot.settings;
  if (const Status safe = exposure.CheckSafe(settings); !safe)
    return Problem(503, safe.error().message(), safe.error().hint());
  const std::string_view host = request.Header("host");
  if (!IsOurHost(settings, host)) {
    return Problem(421, fmt::format("this server does not answer to '{:.100}'", host),
                   "the operator can add the name to server.hosts");
  }
  request.origin = settings.proxy_url
                       ? settings.proxy_url->origin()
                       : fmt::format("{}://{}", exposure.has_tls ? "https" : "http", ToLower(host));
  if (auto refusal = RefuseOtherSites(settings, request, is_for_page)) return refusal;

  const std::string_view authorization = request.Header("authorization");
  if (authorization.empty()) {
    if (is_for_page) return std::nullopt;
    // Behind a proxy, declared or not, everyone seems to be on loopback.
    if (exposure.is_loopback && !settings.proxy_url && !WasForwarded(request)) return std::nullopt;
    return Unauthorized("this server needs a token");
  }
  const auto found = snapshot.tokens->find(HashOfSecret(SecretIn(authorization)));
  if (found == snapshot.tokens->end() || !found->second.IsInForce(Now()))
    return Unauthorized("the token is unknown, expired or revoked");
  request.caller = found->second.Holder();
  return std::nullopt;
}

}  // namespace tidegate::api
