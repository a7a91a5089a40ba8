#include "api/http/daemon.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "api/http/message.h"
#include "core/shared_library.h"
#include "core/text.h"

namespace tidegate::api {
namespace {

/// Throws if it cannot.
void* FindInMhd(const char* name) {
  return RequireFunction("libmicrohttpd.so.12", name, "libmicrohttpd12");
}

/// libmicrohttpd, loaded on first use, so that no other command pays for it and for GnuTLS.
struct MhdLibrary {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define MHD_FUNCTION(f) decltype(&MHD_##f) f = Load(decltype (&MHD_##f)(), "MHD_" #f)
  template <typename Function>
  static Function Load(Function /*type*/, const char* name) {
    return reinterpret_cast<Function>(FindInMhd(name));
  }

  MHD_FUNCTION(add_response_header);
  MHD_FUNCTION(create_response_from_buffer);
  MHD_FUNCTION(create_response_from_fd64);
  MHD_FUNCTION(destroy_response);
  MHD_FUNCTION(get_connection_info);
  MHD_FUNCTION(get_connection_values);
  MHD_FUNCTION(queue_response);
  MHD_FUNCTION(start_daemon);
  MHD_FUNCTION(stop_daemon);
#undef MHD_FUNCTION
};

const MhdLibrary& Mhd() {
  static const MhdLibrary library;
  return library;
}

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

/// Writes a response that has a `reason_phrase`, which libmicrohttpd has no way to send. The caller
/// must then have the connection closed. A client that does not read loses the answer.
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

/// A refused body up to this size is read to its end, so that the client is sure to see why.
constexpr std::uint64_t kDrainedBodyBytes = 1 << 20;
/// For connections that were hung up on, and whose threads have yet to end.
constexpr unsigned kSpareConnections = 256;

/// One request and its response, whose bytes must live until they are sent.
struct Exchange {
  Request request;
  std::optional<Reception> reception;
  std::optional<Response> response;
  Pace::Clock::time_point began = Pace::Clock::now();
};

struct Connection {
  Pace pace;
  std::optional<Exchange> exchange;
};

Connection& StateOf(MHD_Connection* connection) {
  return *static_cast<Connection*>(
      Mhd().get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
}

Fields ValuesOf(MHD_Connection* connection, MHD_ValueKind wanted) {
  Fields fields;
  const MHD_KeyValueIterator add = [](void* into, MHD_ValueKind kind, const char* key,
                                      const char* value) {
    static_cast<Fields*>(into)->emplace_back(kind == MHD_HEADER_KIND ? ToLower(key) : key,
                                             value != nullptr ? value : "");
    return MHD_YES;
  };
  Mhd().get_connection_values(connection, wanted, add, &fields);
  return fields;
}

Response TooLarge(std::uint64_t max_bytes) {
  return Problem(413, fmt::format("the body may hold at most {} bytes", max_bytes),
                 "send only manifests and lockfiles; server.max_body_mib sets the limit for them");
}

MHD_Response* WrapBody(Response& response) {
  if (auto* body = std::get_if<FileBody>(&response.body)) {
    MHD_Response* wrapped = Mhd().create_response_from_fd64(body->size_bytes, body->file.get());
    if (wrapped != nullptr) body->file.Release();
    return wrapped;
  }
  const auto* shared = std::get_if<SharedBytes>(&response.body);
  const std::string_view bytes =
      shared != nullptr ? shared->view() : std::get<std::string>(response.body);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it only reads them
  return Mhd().create_response_from_buffer(bytes.size(), const_cast<char*>(bytes.data()),
                                           MHD_RESPMEM_PERSISTENT);
}

MHD_Result QueueResponse(MHD_Connection* connection, Response& response) {
  MHD_Response* wrapped = WrapBody(response);
  if (wrapped == nullptr) return MHD_NO;
  if (!response.content_type.empty())
    Mhd().add_response_header(wrapped, "Content-Type", response.content_type.c_str());
  Mhd().add_response_header(wrapped, "X-Content-Type-Options", "nosniff");
  for (const auto& [name, value] : response.headers)
    Mhd().add_response_header(wrapped, name.c_str(), value.c_str());
  const MHD_Result queued = Mhd().queue_response(connection, response.status, wrapped);
  Mhd().destroy_response(wrapped);
  return queued;
}

}  // namespace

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

struct DaemonCallbacks {
  static void OnConnection(void* self, MHD_Connection* connection, void** state,
                           MHD_ConnectionNotificationCode event) {
    Connections& connections = static_cast<Daemon*>(self)->connections_;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
      auto fresh = std::make_unique<Connection>();
      fresh->pace.socket =
          Mhd().get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
      connections.Add(fresh->pace);
      *state = fresh.release();
    } else if (const std::unique_ptr<Connection> closed{static_cast<Connection*>(*state)}) {
      connections.Remove(closed->pace);
    }
  }

  /// The only place where the path is still as it was sent.
  static void* OnRequestLine(void* /*self*/, const char* target, MHD_Connection* connection) {
    Connection& state = StateOf(connection);
    state.pace.Enter(Pace::Phase::kReceiving);
    state.exchange.emplace(Exchange()).request.path =
        Cut(target != nullptr ? target : "", "?").first;
    return &state;
  }

  /// Returns whether to answer without reading the body.
  static bool ReadHead(const Daemon& daemon, MHD_Connection* connection, Exchange& exchange) {
    Request& request = exchange.request;
    request.headers = ValuesOf(connection, MHD_HEADER_KIND);
    request.query = ValuesOf(connection, MHD_GET_ARGUMENT_KIND);
    Reception& reception = exchange.reception.emplace(daemon.options_.receive(request));
    const std::optional<std::uint64_t> length = AnnouncedLength(request);
    if (!reception.refusal && length > reception.max_body_bytes)
      reception.refusal = TooLarge(reception.max_body_bytes);
    return reception.refusal &&
           (!length || *length > kDrainedBodyBytes || !request.Header("expect").empty());
  }

  /// Called for the head, for each piece of the body, and once more at its end.
  static MHD_Result OnData(void* self, MHD_Connection* connection, const char* /*path*/,
                           const char* method, const char* /*version*/, const char* piece,
                           std::size_t* piece_size, void** context) try {
    const Daemon& daemon = *static_cast<Daemon*>(self);
    auto& [pace, current] = *static_cast<Connection*>(*context);
    Exchange& exchange = current.value();
    Request& request = exchange.request;
    if (exchange.response) return MHD_NO;
    if (!exchange.reception) {
      request.method = method;
      if (!ReadHead(daemon, connection, exchange)) return MHD_YES;
    }
    Reception& reception = exchange.reception.value();
    if (const std::size_t size = std::exchange(*piece_size, 0); size > 0) {
      if (!reception.refusal && request.body.size() + size > reception.max_body_bytes)
        reception.refusal = TooLarge(reception.max_body_bytes);
      // What is thrown away earns no time.
      if (reception.refusal) return MHD_YES;
      request.body.append(piece, size);
      pace.CountReceived(size);
      return MHD_YES;
    }
    pace.Enter(Pace::Phase::kHandling);
    Response& response = exchange.response.emplace(reception.refusal ? *std::move(reception.refusal)
                                                                     : reception.answer(request));
    daemon.options_.answered(
        request, reception.route, response.status,
        std::chrono::duration_cast<std::chrono::microseconds>(Pace::Clock::now() - exchange.began));
    pace.Enter(Pace::Phase::kSending);
    if (response.reason_phrase.empty()) return QueueResponse(connection, response);
    SendWithOwnStatusLine(connection, request, response);
    return MHD_NO;
  } catch (const std::exception&) {
    return MHD_NO;
  }

  static void OnRequestEnd(void* /*self*/, MHD_Connection* connection, void** /*context*/,
                           MHD_RequestTerminationCode /*why*/) {
    Connection& state = StateOf(connection);
    state.exchange.reset();
    state.pace.Enter(Pace::Phase::kReceiving);
  }
};

std::optional<std::uint64_t> AnnouncedLength(const Request& request) {
  if (!request.Header("transfer-encoding").empty()) return std::nullopt;
  const std::string_view length = request.Header("content-length");
  return length.empty() ? 0 : ParseUnsigned(length).value_or(UINT64_MAX);
}

Result<std::unique_ptr<Daemon>> Daemon::Start(Listener listener, DaemonOptions options) {
  if (listen(listener.socket.get(), SOMAXCONN) != 0)
    return Error::FromErrno("listen on " + listener.address);
  std::unique_ptr<Daemon> self(new Daemon(std::move(options)));
  DaemonOptions& kept = self->options_;
  const bool has_tls = !kept.tls_key.empty();
  static std::string modern_tls = "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1";
  std::array<MHD_OptionItem, 4> tls = {
      {{has_tls ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, kept.tls_key.data()},
       {MHD_OPTION_HTTPS_MEM_CERT, 0, kept.tls_certificate.data()},
       {MHD_OPTION_HTTPS_PRIORITIES, 0, modern_tls.data()},
       {MHD_OPTION_END, 0, nullptr}}};
  const unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
                         MHD_USE_ITC | (has_tls ? MHD_USE_TLS : MHD_NO_FLAG);
  // clang-format off
  self->daemon_ = Mhd().start_daemon(
      flags, 0, nullptr, nullptr, &DaemonCallbacks::OnData, self.get(),
      MHD_OPTION_LISTEN_SOCKET, listener.socket.Release(),
      MHD_OPTION_CONNECTION_LIMIT, static_cast<unsigned>(kept.max_connections) + kSpareConnections,
      MHD_OPTION_CONNECTION_TIMEOUT, static_cast<unsigned>(kept.client_timeout.count()),
      MHD_OPTION_NOTIFY_CONNECTION, &DaemonCallbacks::OnConnection, self.get(),
      MHD_OPTION_URI_LOG_CALLBACK, &DaemonCallbacks::OnRequestLine, self.get(),
      MHD_OPTION_NOTIFY_COMPLETED, &DaemonCallbacks::OnRequestEnd, self.get(),
      MHD_OPTION_ARRAY, tls.data(),
      MHD_OPTION_END);
  // clang-format on
  if (self->daemon_ != nullptr) return self;
  if (!has_tls) return Error::FromErrno("start the server");
  return Error(Code::kBadInput, "cannot serve with that certificate and key")
      .Hint("both must be PEM and belong together, and the key must have no passphrase");
}

// NOLINTNEXTLINE(bugprone-exception-escape): with a daemon, the library is already loaded.
Daemon::~Daemon() {
  if (daemon_ != nullptr) Mhd().stop_daemon(daemon_);
}

}  // namespace tidegate::api
