#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/unique_fd.h"
#include "sandbox/certificate.h"
#include "sandbox/guest/watch/evidence_log.h"
#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// Poses as whichever host a client names. OpenSSL is not touched until the first one does.
class TlsServer {
 public:
  explicit TlsServer(std::string authority_pem) : authority_pem_(std::move(authority_pem)) {}

  /// Null on failure.
  SSL* NewSession();

 private:
  void SetUp();
  bool GiveCertificate(SSL* session) const;

  std::string authority_pem_;
  std::once_flag is_set_up_;
  tls::Identity authority_;
  tls::Key key_;
  std::unique_ptr<SSL_CTX, tls::Freer<SSL_CTX_free>> context_;
};

/// A client's connection, with TLS if its first byte asks for that.
class WebConnection {
 public:
  WebConnection(UniqueFd socket, TlsServer& tls);

  bool is_secure() const { return session_ != nullptr; }
  /// "host:port", as far as it is known without a request.
  std::string Destination() const;

  /// Empty at the end, and on failure.
  std::string Read();
  bool Write(std::string_view bytes);
  /// Says that nothing more will be written.
  void EndWriting();

 private:
  UniqueFd socket_;
  std::unique_ptr<SSL, tls::Freer<SSL_free>> session_;
};

/// What the guest's web server has to give.
struct WebContent {
  const std::vector<wire::ServedRange>& files;
  int disk_fd = -1;
};

/// Reads one HTTP/1 request, reports it, and answers with a served file or a 404. A connection that
/// brings no request is reported as "CONNECT host:port". All that the client sends is sampled.
void AnswerRequest(WebConnection& connection, const WebContent& content, const EvidenceLog& log);

}  // namespace tidegate::guest
