#include "sandbox/guest/watch/web_connection.h"

#include <arpa/inet.h>
#include <openssl/pem.h>

#include <algorithm>
#include <cctype>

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

}  // namespace tidegate::guest
