#include "sandbox/guest/watch/web_server.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "sandbox/guest/system.h"
#include "sandbox/web_address.h"

namespace tidegate::guest {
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
