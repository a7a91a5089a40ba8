#include "support/http_server.h"

#include <arpa/inet.h>
#include <microhttpd.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "core/digest.h"
#include "core/text.h"

namespace tidegate::test {
namespace {

MHD_Response* HalfOf(const std::string& body) {
  const auto read = [](void* context, std::uint64_t offset, char* out,
                       std::size_t room) -> ssize_t {
    const auto& half = *static_cast<std::string*>(context);
    if (offset >= half.size()) return MHD_CONTENT_READER_END_WITH_ERROR;
    return static_cast<ssize_t>(half.copy(out, room, offset));
  };
  return MHD_create_response_from_callback(
      body.size(), 4096, read, new std::string(body, 0, body.size() / 2),
      [](void* context) { delete static_cast<std::string*>(context); });
}

MHD_Result AddHeader(void* context, MHD_ValueKind /*kind*/, const char* name, const char* value) {
  static_cast<Request*>(context)->headers[ToLower(name)] = value;
  return MHD_YES;
}

}  // namespace

struct HttpServerCallbacks {
  static MHD_Result Accept(void* context, const sockaddr* /*peer*/, socklen_t /*size*/) {
    auto& server = *static_cast<HttpServer*>(context);
    const std::scoped_lock lock(server.mutex_);
    ++server.connections_;
    return MHD_YES;
  }

  static MHD_Result Answer(void* context, MHD_Connection* connection, const char* path,
                           const char* method, const char* /*version*/, const char* upload,
                           std::size_t* upload_size, void** state) {
    // Each connection has a thread of its own.
    thread_local std::string body;
    // Answering the first call, before the request is complete, would close the connection.
    if (std::exchange(*state, context) == nullptr) return MHD_YES;
    if (*upload_size > 0) {
      body.append(upload, std::exchange(*upload_size, 0));
      return MHD_YES;
    }
    auto& server = *static_cast<HttpServer*>(context);
    Request request{.path = path, .method = method, .body = std::exchange(body, {})};
    MHD_get_connection_values(connection, MHD_HEADER_KIND, AddHeader, &request);
    HttpServer::Handler handler = [](const Request&) { return Response{.status = 404}; };
    {
      const std::scoped_lock lock(server.mutex_);
      server.requests_.push_back(request);
      if (server.handlers_.contains("")) handler = server.handlers_[""];
      if (server.handlers_.contains(path)) handler = server.handlers_[path];
    }
    Response response = handler(request);
    MHD_Response* reply =
        response.cut_off ? HalfOf(response.body)
                         : MHD_create_response_from_buffer(
                               response.body.size(), response.body.data(), MHD_RESPMEM_MUST_COPY);
    for (const auto& [name, value] : response.headers) {
      MHD_add_response_header(reply, name.c_str(), value.c_str());
    }
    const MHD_Result queued = MHD_queue_response(connection, response.status, reply);
    MHD_destroy_response(reply);
    return queued;
  }
};

HttpServer::HttpServer(std::string tls_key, std::string tls_certificate)
    : tls_key_(std::move(tls_key)), tls_certificate_(std::move(tls_certificate)) {
  const bool is_tls = !tls_key_.empty();
  sockaddr_in loopback{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  std::array<MHD_OptionItem, 4> options = {{{MHD_OPTION_SOCK_ADDR, 0, &loopback}}};
  if (is_tls) {
    options[1] = {MHD_OPTION_HTTPS_MEM_KEY, 0, tls_key_.data()};
    options[2] = {MHD_OPTION_HTTPS_MEM_CERT, 0, tls_certificate_.data()};
  }
  const unsigned flags = MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_THREAD_PER_CONNECTION |
                         MHD_USE_POLL | (is_tls ? MHD_USE_TLS : MHD_NO_FLAG);
  daemon_ =
      MHD_start_daemon(flags, 0, HttpServerCallbacks::Accept, this, HttpServerCallbacks::Answer,
                       this, MHD_OPTION_ARRAY, options.data(), MHD_OPTION_END);
  if (daemon_ == nullptr) throw std::runtime_error("cannot start a server on loopback");
  url_ = fmt::format("{}://127.0.0.1:{}/", is_tls ? "https" : "http",
                     MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port);
}

HttpServer::~HttpServer() {
  is_stopping_ = true;
  is_stopping_.notify_all();
  MHD_stop_daemon(daemon_);
}

void HttpServer::Handle(const std::string& path, Handler handler) {
  const std::scoped_lock lock(mutex_);
  handlers_[path] = std::move(handler);
}

void HttpServer::Serve(const std::string& path, std::string body) {
  std::string etag = "\"" + Digest::Of(body).Hex() + "\"";
  Handle(path, [body = std::move(body), etag = std::move(etag)](const Request& request) {
    const auto held = request.headers.find("if-none-match");
    if (held != request.headers.end() && held->second == etag) return Response{.status = 304};
    return Response{.body = body, .headers = {{"ETag", etag}}};
  });
}

HttpServer::Handler HttpServer::Stalling() {
  return [this](const Request&) {
    is_stopping_.wait(false);
    return Response{};
  };
}

std::vector<Request> HttpServer::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

std::size_t HttpServer::CountRequests(std::string_view part) const {
  return std::ranges::count_if(requests(),
                               [&](auto& request) { return Contains(request.path, part); });
}

std::size_t HttpServer::connections() const {
  const std::scoped_lock lock(mutex_);
  return connections_;
}

}  // namespace tidegate::test
