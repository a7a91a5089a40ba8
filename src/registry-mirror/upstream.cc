#include "registry-mirror/upstream.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace tidegate {
namespace {

struct Block {
  std::uint32_t first;
  int prefix_bits;
};

constexpr std::array<Block, 13> kSpecialBlocks = {{
    {0x00000000, 8},   // "this" network
    {0x0A000000, 8},   // private
    {0x64400000, 10},  // carrier-grade NAT
    {0x7F000000, 8},   // loopback
    {0xA9FE0000, 16},  // link-local, where clouds keep their metadata services
    {0xAC100000, 12},  // private
    {0xC0000000, 24},  // protocol assignments
    {0xC0000200, 24},  // documentation
    {0xC0A80000, 16},  // private
    {0xC6120000, 15},  // benchmarking
    {0xC6336400, 24},  // documentation
    {0xCB007100, 24},  // documentation
    {0xE0000000, 3},   // multicast and reserved
}};

bool IsPublicV4(std::uint32_t address) {
  return std::ranges::none_of(kSpecialBlocks, [&](const Block& block) {
    return (address ^ block.first) >> (32 - block.prefix_bits) == 0;
  });
}

bool IsPublicV6(const in6_addr& address) {
  std::array<std::uint32_t, 4> words{};
  std::memcpy(words.data(), &address, sizeof address);
  for (std::uint32_t& word : words) word = ntohl(word);
  const bool is_mapped = words[0] == 0 && words[1] == 0 && words[2] == 0xFFFF;
  const bool is_nat64 = words[0] == 0x0064FF9B && words[1] == 0 && words[2] == 0;
  if (is_mapped || is_nat64) return IsPublicV4(words[3]);
  if (words[0] >> 16 == 0x2002) return IsPublicV4(words[0] << 16 | words[1] >> 16);  // 6to4
  const bool is_teredo_or_documentation = words[0] == 0x20010000 || words[0] == 0x20010DB8;
  return words[0] >> 29 == 1 && !is_teredo_or_documentation;
}

/// Whether a host that needs no DNS is one of `endpoints`.
bool IsAmong(const Url& url, const std::set<Endpoint>& endpoints) {
  const auto has = [&](const std::string& address) {
    return endpoints.contains({address, url.port()});
  };
  return url.host().ends_with("localhost") ? has("127.0.0.1") || has("::1") : has(url.host());
}

}  // namespace

bool IsLoopbackHost(const std::string& host) {
  in_addr v4{};
  return host == "localhost" || host == "::1" ||
         (inet_aton(host.c_str(), &v4) != 0 && ntohl(v4.s_addr) >> 24 == 127);
}

bool IsPrivateHost(const std::string& host) {
  if (in_addr v4{}; inet_aton(host.c_str(), &v4) != 0) return !IsPublicV4(ntohl(v4.s_addr));
  if (in6_addr v6{}; inet_pton(AF_INET6, host.c_str(), &v6) == 1) return !IsPublicV6(v6);
  return host == "localhost" || host.ends_with(".localhost");
}

std::string PrivateOriginHint(const Url& url) {
  return fmt::format(
      R"(if it is yours, add this under [network] in the policy: private_origins = ["{}"])",
      url.origin());
}

bool Destination::MayConnectTo(const Endpoint& endpoint) const {
  return may_be_private || !IsPrivateHost(endpoint.address) || shared.contains(endpoint);
}

bool MayShareAddress(const Upstream& upstream, const Url& url) {
  return upstream.is_in_policy && upstream.url.is_https() && url.is_https() &&
         url.port() == upstream.url.port();
}

Result<Destination> CheckDestination(const Upstream& upstream, const NetworkSettings& network,
                                     const Url& url, const std::set<Endpoint>& own) {
  const auto lists_origin = [&](const std::vector<std::string>& origins) {
    return std::ranges::count(origins, url.origin()) > 0;
  };
  const auto refuse = [&](std::string_view reason, std::string hint) {
    return Error(Code::kUnavailable, "refused to contact {}: {}", url.origin(), reason)
        .Hint(std::move(hint));
  };
  const bool is_own = upstream.is_in_policy && url.origin() == upstream.url.origin();
  const bool may_be_private = is_own || lists_origin(network.private_origins);
  std::set<Endpoint> shared = MayShareAddress(upstream, url) ? own : std::set<Endpoint>();

  if (!may_be_private && IsPrivateHost(url.host()) && !IsAmong(url, shared)) {
    return refuse("the upstream pointed to a private address", PrivateOriginHint(url));
  }
  if (!url.is_https() && !IsLoopbackHost(url.host()) && !(is_own && upstream.allow_http)) {
    return refuse("it is plain http",
                  "use https, or set allow_http = true for your own registry in the policy");
  }
  if (!is_own && !upstream.file_origins.empty() && !lists_origin(upstream.file_origins)) {
    return refuse("it is not one of the upstream's file_origins",
                  "if the upstream keeps its files there, add it to that list in the policy");
  }
  return Destination{
      .send_token = is_own, .may_be_private = may_be_private, .shared = std::move(shared)};
}

}  // namespace tidegate
