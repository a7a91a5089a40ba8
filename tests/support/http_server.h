#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

struct MHD_Daemon;

namespace tidegate::test {

struct Request {
  /// With escapes decoded.
  std::string path;
  /// Names are in lower case.
  std::map<std::string, std::string> headers;
  std::string method;
  std::string body;
};

struct Response {
  int status = 200;
  std::string body;
  std::map<std::string, std::string> headers;
  /// Announces the whole body, then hangs up halfway through it.
  bool cut_off = false;
};

/// A web server on a free loopback port. Paths that were not set are 404.
class HttpServer {
 public:
  using Handler = std::function<Response(const Request&)>;

  /// With a PEM key and certificate, it speaks https.
  explicit HttpServer(std::string tls_key = {}, std::string tls_certificate = {});
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  /// Ends with a slash.
  const std::string& url() const { return url_; }
  /// A handler that its client gives up on runs until the server is destroyed, so a slow one must
  /// own what it uses.
  void Handle(const std::string& path, Handler handler);
  /// For every path that has no handler of its own.
  void HandleOthers(Handler handler) { Handle("", std::move(handler)); }
  /// Serves fixed bytes, with an ETag.
  void Serve(const std::string& path, std::string body);
  /// A handler that gives no answer for as long as this server lives.
  Handler Stalling();

  std::vector<Request> requests() const;
  /// How many requests had `part` in their path.
  std::size_t CountRequests(std::string_view part = {}) const;
  std::size_t connections() const;

 private:
  friend struct HttpServerCallbacks;

  std::string tls_key_;
  std::string tls_certificate_;
  std::string url_;
  mutable std::mutex mutex_;
  std::map<std::string, Handler> handlers_;
  std::vector<Request> requests_;
  std::size_t connections_ = 0;
  std::atomic<bool> is_stopping_ = false;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace tidegate::test
