#include "sandbox/guest/watch/web_server.h"

#include <arpa/inet.h>
#include <openssl/pem.h>

#include <algorithm>
#include <cctype>
#include <condition_variable>
#include <cstdlib>
#include <thread>

#include "sandbox/guest/os/system.h"

namespace tidegate::guest {
namespace {

struct Endpoint {
  std::string address;
  std::uint16_t port = 0;
};

Endpoint OurEndOf(int socket) {
  sockaddr_in end{};
  socklen_t size = sizeof end;
  getsockname(socket, reinterpret_cast<sockaddr*>(&end), &size);
  char text[INET_ADDRSTRLEN];
  return {inet_ntop(AF_INET, &end.sin_addr, text, sizeof text), ntohs(end.sin_port)};
}

/// Empty if the client has named no host.
std::string NamedHost(const SSL* session) {
  const char* name = session ? SSL_get_servername(session, TLSEXT_NAMETYPE_host_name) : nullptr;
  return name ? name : "";
}

}  // namespace

SSL* TlsServer::NewSession() {
  std::call_once(is_set_up_, [this] { SetUp(); });
  return context_ ? SSL_new(context_.get()) : nullptr;
}

void TlsServer::SetUp() {
  // The image's openssl.cnf is not ours to trust.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_LOAD_SSL_STRINGS, nullptr);
  const tls::Buffer pem(BIO_new_mem_buf(authority_pem_.c_str(), -1));
  authority_.key.reset(PEM_read_bio_PrivateKey(pem.get(), nullptr, nullptr, nullptr));
  authority_.certificate.reset(PEM_read_bio_X509(pem.get(), nullptr, nullptr, nullptr));
  key_ = tls::MakeKey();
  if (!authority_.key || !authority_.certificate || !key_) return;
  context_.reset(SSL_CTX_new(TLS_server_method()));
  if (!context_) return;
  SSL_CTX_set_num_tickets(context_.get(), 0);
  SSL_CTX_set_cert_cb(
      context_.get(),
      [](SSL* session, void* self) {
        return static_cast<TlsServer*>(self)->GiveCertificate(session) ? 1 : 0;
      },
      this);
}

bool TlsServer::GiveCertificate(SSL* session) const {
  const std::string host = NamedHost(session);
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_';
  };
  const std::string name =
      host.empty() ? "IP:" + OurEndOf(SSL_get_fd(session)).address : "DNS:" + host;
  const tls::Certificate certificate = tls::StartCertificate("Sandbox server", key_.get());
  return std::ranges::all_of(host, is_plain) && certificate &&
         tls::Sign(certificate.get(),
                   {{NID_subject_alt_name, name}, {NID_ext_key_usage, "serverAuth"}}, authority_) &&
         SSL_use_certificate(session, certificate.get()) == 1 &&
         SSL_use_PrivateKey(session, key_.get()) == 1;
}

WebConnection::WebConnection(UniqueFd socket, TlsServer& tls) : socket_(std::move(socket)) {
  char first = 0;
  if (recv(socket_.get(), &first, 1, MSG_PEEK) != 1 || first != SSL3_RT_HANDSHAKE) return;
  session_.reset(tls.NewSession());
  if (!session_) return;
  SSL_set_fd(session_.get(), socket_.get());
  // The first read shakes hands.
  SSL_set_accept_state(session_.get());
}

std::string WebConnection::Destination() const {
  const Endpoint end = OurEndOf(socket_.get());
  const std::string host = NamedHost(session_.get());
  return (host.empty() ? end.address : host) + ":" + std::to_string(end.port);
}

std::string WebConnection::Read() {
  char buffer[16 << 10];
  const ssize_t size = session_ ? SSL_read(session_.get(), buffer, sizeof buffer)
                                : recv(socket_.get(), buffer, sizeof buffer, 0);
  return size > 0 ? std::string(buffer, size) : "";
}

bool WebConnection::Write(std::string_view bytes) {
  const ssize_t size = session_
                           ? SSL_write(session_.get(), bytes.data(), static_cast<int>(bytes.size()))
                           : send(socket_.get(), bytes.data(), bytes.size(), 0);
  return size == std::ssize(bytes);
}

void WebConnection::EndWriting() {
  if (session_) SSL_shutdown(session_.get());
  shutdown(socket_.get(), SHUT_WR);
}

namespace {

constexpr std::size_t kHeadBytes = 64 << 10;

/// Reads from a client, and has each byte searched.
class SampledReader {
 public:
  SampledReader(WebConnection& connection, const EvidenceLog& log)
      : connection_(connection), log_(log) {}

  std::string Read() {
    std::string piece = connection_.Read();
    if (piece.empty()) return piece;
    tail_ += piece;
    log_.Sample("a request", tail_);
    tail_.erase(0, tail_.size() - std::min(tail_.size(), wire::kSampleOverlapBytes));
    return piece;
  }
  /// The last bytes that were read.
  std::string_view tail() const { return tail_; }

 private:
  WebConnection& connection_;
  const EvidenceLog& log_;
  std::string tail_;
};

struct HttpRequest {
  std::string method;
  std::string target;
  /// In lower case, each after a line end.
  std::string headers;
  std::uint64_t body_bytes_read = 0;

  std::string Header(const std::string& name) const {
    const std::size_t label = headers.find("\r\n" + name + ":");
    if (label == std::string::npos) return "";
    const std::size_t start = headers.find_first_not_of(" \t", label + name.size() + 3);
    return headers.substr(start, headers.find('\r', start) - start);
  }
};

std::optional<HttpRequest> ReadHead(SampledReader& reader) {
  std::string text;
  std::size_t head_end = std::string::npos;
  while (head_end == std::string::npos) {
    const std::string piece = reader.Read();
    text += piece;
    // A client of another protocol would wait for us, as we would for it.
    if (piece.empty() || text.size() > kHeadBytes || text[0] < 'A' || text[0] > 'Z')
      return std::nullopt;
    head_end = text.find("\r\n\r\n");
  }
  const std::size_t line_end = text.find("\r\n");
  const std::size_t method_end = text.find(' ');
  const std::size_t target_end = text.rfind(" HTTP/1.", line_end);
  if (target_end == std::string::npos || method_end >= target_end) return std::nullopt;
  HttpRequest request{text.substr(0, method_end),
                      text.substr(method_end + 1, target_end - method_end - 1),
                      text.substr(line_end, head_end + 2 - line_end), text.size() - head_end - 4};
  for (char& c : request.headers)
    c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return request;
}

/// Before the answer, on which a client might stop sending what it meant to.
void ReadBody(WebConnection& connection, SampledReader& reader, const HttpRequest& request) {
  if (request.Header("expect") == "100-continue") connection.Write("HTTP/1.1 100 Continue\r\n\r\n");
  const bool is_chunked = request.Header("transfer-encoding").ends_with("chunked");
  const std::uint64_t size = std::strtoull(request.Header("content-length").c_str(), nullptr, 10);
  std::uint64_t read = request.body_bytes_read;
  while (is_chunked ? !reader.tail().ends_with("\r\n0\r\n\r\n") : read < size) {
    const std::string piece = reader.Read();
    if (piece.empty()) return;
    read += piece.size();
  }
}

std::string AddressOf(const HttpRequest& request, const WebConnection& connection) {
  // The other forms are a whole URL, as for a proxy, and "host:port".
  if (!request.target.starts_with('/')) return request.target;
  const std::string host = request.Header("host");
  return wire::WebAddress(connection.is_secure(), host.empty() ? connection.Destination() : host,
                          request.target);
}

std::string ResponseHead(const std::string& status, std::uint64_t size_bytes) {
  return "HTTP/1.1 " + status + "\r\nContent-Type: application/octet-stream\r\nContent-Length: " +
         std::to_string(size_bytes) + "\r\nConnection: close\r\n\r\n";
}

void SendFile(WebConnection& connection, int disk_fd, const wire::ServedRange& file) {
  std::string piece;
  for (std::uint64_t sent = 0; sent < file.size_bytes; sent += piece.size()) {
    piece.resize(std::min(file.size_bytes - sent, wire::kChunkBytes));
    const ssize_t size = pread(disk_fd, piece.data(), piece.size(), file.offset + sent);
    Check(size == std::ssize(piece) ? 0 : -1, "read", file.url);
    if (!connection.Write(piece)) return;
  }
}

double IdleSeconds() {
  const std::string uptime = ReadSetting("/proc/uptime");
  return std::strtod(uptime.c_str() + uptime.find(' '), nullptr);
}

/// A script that makes several requests side by side often ends at the first refusal, so which of
/// the others were seen would be chance. Refusals are therefore held until the processor has
/// nothing left to do, and then given together.
void HoldRefusal() {
  constexpr int kMostHolds = 16;
  constexpr int kMostLooks = 100;
  constexpr std::chrono::milliseconds kLook(100);
  constexpr double kQuietSeconds = 0.07;
  static std::mutex mutex;
  static std::condition_variable released;
  static int holds = 0;
  static bool is_holding = false;

  std::unique_lock lock(mutex);
  if (holds == kMostHolds) return;
  if (std::exchange(is_holding, true))
    return released.wait(lock, [joined = holds] { return holds != joined; });
  lock.unlock();
  for (int look = 0; look < kMostLooks; ++look) {
    const double before = IdleSeconds();
    std::this_thread::sleep_for(kLook);
    if (IdleSeconds() - before >= kQuietSeconds) break;
  }
  lock.lock();
  is_holding = false;
  ++holds;
  released.notify_all();
}

}  // namespace

void AnswerRequest(WebConnection& connection, const WebContent& content, const EvidenceLog& log) {
  SampledReader reader(connection, log);
  if (const std::optional<HttpRequest> request = ReadHead(reader)) {
    const std::string address = AddressOf(*request, connection);
    const auto file = std::ranges::find(content.files, address, &wire::ServedRange::address);
    const bool is_served =
        file != content.files.end() && (request->method == "GET" || request->method == "HEAD");
    log.Tell(is_served ? Evidence::kDownload : Evidence::kRefusedRequest,
             is_served ? file->url : request->method + " " + address);
    ReadBody(connection, reader, *request);
    if (!is_served) HoldRefusal();
    connection.Write(is_served ? ResponseHead("200 OK", file->size_bytes)
                               : ResponseHead("404 Not Found", 0));
    if (is_served && request->method == "GET") SendFile(connection, content.disk_fd, *file);
  } else {
    log.Tell(Evidence::kRefusedRequest, "CONNECT " + connection.Destination());
  }
  log.Sample("a request", connection.Destination());
  connection.EndWriting();
  // A client that sends more, such as a second request, must not go unnoticed behind a download.
  bool sent_more = false;
  while (!reader.Read().empty()) sent_more = true;
  if (sent_more) log.Tell(Evidence::kRefusedRequest, "CONNECT " + connection.Destination());
}

}  // namespace tidegate::guest
