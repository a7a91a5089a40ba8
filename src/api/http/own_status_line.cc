#include "api/http/own_status_line.h"

#include <poll.h>
#include <sys/socket.h>

#include "api/http/mhd_library.h"

namespace tidegate::api {
namespace {

/// How many bytes were taken, or less than 1 for a failure.
ssize_t SendSome(MHD_Connection* connection, int socket, std::string_view bytes) {
  const MHD_ConnectionInfo* tls =
      Mhd().get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
  if (tls == nullptr || tls->tls_session == nullptr) {
    return send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  // A search of libmicrohttpd goes on into the GnuTLS that it uses.
  static const auto record_send = reinterpret_cast<ssize_t (*)(void*, const void*, std::size_t)>(
      FindInMhd("gnutls_record_send"));
  return record_send(tls->tls_session, bytes.data(), bytes.size());
}

}  // namespace

void SendWithOwnStatusLine(MHD_Connection* connection, const Request& request,
                           const Response& response) {
  const auto& body = std::get<std::string>(response.body);
  std::string text = fmt::format(
      "HTTP/1.1 {} {}\r\nConnection: close\r\nContent-Type: {}\r\nContent-Length: {}\r\n"
      "X-Content-Type-Options: nosniff\r\n",
      response.status, response.reason_phrase, response.content_type, body.size());
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, value);
  text += "\r\n";
  if (request.method != "HEAD") text += body;

  constexpr int kPatienceMs = 2000;
  pollfd socket{
      Mhd().get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd, POLLOUT,
      0};
  for (std::string_view rest = text; !rest.empty() && poll(&socket, 1, kPatienceMs) == 1;) {
    const ssize_t sent = SendSome(connection, socket.fd, rest);
    if (sent < 1) return;
    rest.remove_prefix(sent);
  }
}

}  // namespace tidegate::api
