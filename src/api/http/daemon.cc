#include "api/http/daemon.h"

#include <array>

#include "api/http/mhd_library.h"
#include "api/http/own_status_line.h"
#include "core/text.h"

namespace tidegate::api {
namespace {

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
