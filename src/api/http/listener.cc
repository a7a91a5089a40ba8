#include "api/http/listener.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>

#include <memory>

#include "core/text.h"

namespace tidegate::api {

Result<Listener> Listener::Bind(std::string_view address) {
  const std::size_t colon = address.rfind(':');
  const std::string_view host = address.substr(0, colon);
  const std::string port(address.substr(colon + 1));
  const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
  const std::string name(is_bracketed ? host.substr(1, host.size() - 2) : host);
  const addrinfo hints{.ai_flags = AI_NUMERICSERV | AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (colon == std::string_view::npos || ParseUnsigned(port).value_or(UINT64_MAX) > UINT16_MAX ||
      getaddrinfo(name == "localhost" ? "127.0.0.1" : name.c_str(), port.c_str(), &hints, &found) !=
          0) {
    return Error(Code::kBadInput, "cannot listen on '{}'", address)
        .Hint("give an address and a port, such as 127.0.0.1:7878 or [::]:8443");
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> place(found, freeaddrinfo);

  Listener listener{
      UniqueFd(::socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0))};
  const int fd = listener.socket.get();
  const int yes = 1;
  if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      bind(fd, place->ai_addr, place->ai_addrlen) != 0 ||
      getsockname(fd, place->ai_addr, &place->ai_addrlen) != 0) {
    return Error::FromErrno(fmt::format("listen on {}", address))
        .Hint("choose another address with --listen");
  }
  const auto* v4 = reinterpret_cast<const sockaddr_in*>(place->ai_addr);
  const auto* v6 = reinterpret_cast<const sockaddr_in6*>(place->ai_addr);
  const bool is_v4 = place->ai_family == AF_INET;
  listener.is_loopback = is_v4 ? ntohl(v4->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                               : IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr);
  listener.address = fmt::format("{}:{}", host, ntohs(is_v4 ? v4->sin_port : v6->sin6_port));
  return listener;
}

}  // namespace tidegate::api
