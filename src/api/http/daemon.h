#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "api/http/connections.h"
#include "api/http/message.h"
#include "core/file.h"

struct MHD_Daemon;

namespace tidegate::api {

/// A bound socket, which does not listen yet.
struct Listener {
  /// `address` is HOST:PORT, with an IPv6 address in brackets. Port 0 takes a free one.
  static Result<Listener> Bind(std::string_view address);

  UniqueFd socket;
  /// With the port that it got.
  std::string address;
  bool is_loopback = false;
};

/// What is to become of a request, decided from its head alone.
struct Reception {
  /// If it is set, the body is not kept.
  std::optional<Response> refusal;
  std::uint64_t max_body_bytes = 0;
  std::function<Response(const Request&)> answer;
  /// The pattern that matched.
  std::string_view route;
  /// Held until the response has been sent.
  std::shared_ptr<void> share;
};

struct DaemonOptions {
  /// PEM text; empty for plain HTTP.
  std::string tls_certificate;
  std::string tls_key;
  std::int64_t max_connections = 0;
  std::chrono::seconds client_timeout{};
  /// May fill in the request.
  std::function<Reception(Request&)> receive;
  std::function<void(const Request&, std::string_view route, int status, std::chrono::microseconds)>
      answered;
};

/// The length that a request announces. Nothing if its body comes in chunks.
std::optional<std::uint64_t> AnnouncedLength(const Request& request);

/// HTTP/1.1 with a thread for each connection, since handlers wait for upstreams and builds.
class Daemon {
 public:
  static Result<std::unique_ptr<Daemon>> Start(Listener listener, DaemonOptions options);
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  ~Daemon();

  Connections& connections() { return connections_; }

 private:
  friend struct DaemonCallbacks;
  explicit Daemon(DaemonOptions options)
      : options_(std::move(options)),
        connections_(options_.max_connections, options_.client_timeout) {}

  DaemonOptions options_;
  Connections connections_;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace tidegate::api
