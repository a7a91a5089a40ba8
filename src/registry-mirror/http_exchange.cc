#include "registry-mirror/http_exchange.h"

#include <netdb.h>

#include <algorithm>
#include <array>
#include <memory>

#include "core/process.h"
#include "core/text.h"
#include "core/version.h"
#include "registry-mirror/curl_library.h"

namespace tidegate {
namespace {

constexpr std::size_t kSpareCapacityBytes = 64;
/// A transfer slower than this for the whole timeout counts as stalled.
constexpr long kSlowestBytesPerSecond = 256;

/// A refusal may explain itself at this length, even if what was asked for is shorter.
constexpr std::uint64_t kRefusalBytes = 64 << 10;

/// What libcurl's callbacks see.
struct Transfer {
  CURL* handle = nullptr;
  std::uint64_t max_bytes = 0;
  Destination destination;
  /// A proxy may be at a private address; what lies behind it is then the proxy's to filter.
  std::optional<std::uint64_t> proxy_port;
  std::string body;
  /// Takes the place of `body` if set.
  Sink sink;
  /// The failure of the sink, or of reading `upload`.
  Status sunk = Ok{};
  Content upload;
  std::uint64_t sent_bytes = 0;
  std::uint64_t received_bytes = 0;
  bool too_large = false;
  bool met_private_address = false;
  std::optional<Endpoint> peer;
};

int StatusOf(CURL* handle) {
  long status = 0;
  Curl().easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

std::size_t OnBody(const char* data, std::size_t /*one*/, std::size_t size, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  curl_off_t announced_bytes = 0;
  Curl().easy_getinfo(transfer.handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced_bytes);
  transfer.received_bytes += size;
  const std::uint64_t needed_bytes =
      std::max(announced_bytes, static_cast<curl_off_t>(transfer.received_bytes));
  const bool is_wanted = StatusOf(transfer.handle) == 200;
  transfer.too_large = needed_bytes > std::max(transfer.max_bytes, is_wanted ? 0 : kRefusalBytes);
  if (transfer.too_large) return 0;
  if (transfer.sink && (is_wanted || needed_bytes > kRefusalBytes)) {
    if (is_wanted) transfer.sunk = transfer.sink({data, size});
    return transfer.sunk ? size : 0;
  }
  transfer.body.reserve(needed_bytes + kSpareCapacityBytes);
  transfer.body.append(data, size);
  return size;
}

std::size_t OnUpload(char* buffer, std::size_t /*one*/, std::size_t room, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  const std::size_t size = std::min(room, transfer.upload.size() - transfer.sent_bytes);
  transfer.sunk = transfer.upload.ReadAt(transfer.sent_bytes, {buffer, size});
  transfer.sent_bytes += size;
  return transfer.sunk ? size : CURL_READFUNC_ABORT;
}

/// libcurl starts an upload again if a connection that it reused had been closed.
int OnRewind(void* context, curl_off_t offset, int origin) {
  if (offset != 0 || origin != SEEK_SET) return CURL_SEEKFUNC_CANTSEEK;
  static_cast<Transfer*>(context)->sent_bytes = 0;
  return CURL_SEEKFUNC_OK;
}

void ConfigureMethod(const std::string& method, Transfer& transfer) {
  if (method == "GET") return;
  if (method == "HEAD") {
    Curl().easy_setopt(transfer.handle, CURLOPT_NOBODY, 1L);
    return;
  }
  Curl().easy_setopt(transfer.handle, CURLOPT_UPLOAD, 1L);
  Curl().easy_setopt(transfer.handle, CURLOPT_CUSTOMREQUEST, method.c_str());
  Curl().easy_setopt(transfer.handle, CURLOPT_UPLOAD_BUFFERSIZE, 256L << 10);
  Curl().easy_setopt(transfer.handle, CURLOPT_INFILESIZE_LARGE,
                     static_cast<curl_off_t>(transfer.upload.size()));
  Curl().easy_setopt(transfer.handle, CURLOPT_READFUNCTION, OnUpload);
  Curl().easy_setopt(transfer.handle, CURLOPT_READDATA, &transfer);
  Curl().easy_setopt(transfer.handle, CURLOPT_SEEKFUNCTION, OnRewind);
  Curl().easy_setopt(transfer.handle, CURLOPT_SEEKDATA, &transfer);
}

bool Admit(Transfer& transfer, const Endpoint& endpoint) {
  const bool is_admitted =
      endpoint.port == transfer.proxy_port || transfer.destination.MayConnectTo(endpoint);
  if (!is_admitted) transfer.met_private_address = true;
  return is_admitted;
}

/// Judges the address that is really dialled, so that DNS cannot answer one way and then another.
curl_socket_t OnSocket(void* context, curlsocktype /*purpose*/, curl_sockaddr* address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (getnameinfo(&address->addr, address->addrlen, host.data(), host.size(), port.data(),
                  port.size(), NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return CURL_SOCKET_BAD;
  }
  // An IPv6 address may end in "%" and a zone.
  const Endpoint endpoint{std::string(Cut(host.data(), "%").first),
                          ParseUnsigned(port.data()).value_or(0)};
  if (!Admit(*static_cast<Transfer*>(context), endpoint)) return CURL_SOCKET_BAD;
  return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

/// Judges it again, since the connection may have been opened for another upstream.
int OnConnected(void* context, const char* address, const char* /*local_address*/, int port,
                int /*local_port*/) {
  auto& transfer = *static_cast<Transfer*>(context);
  transfer.met_private_address = false;
  transfer.peer = Endpoint{address, static_cast<std::uint64_t>(port)};
  return Admit(transfer, *transfer.peer) ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

std::optional<std::uint64_t> HttpsProxyPort(const NetworkSettings& network) {
  std::string proxy = network.proxy;
  for (const char* name : {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}) {
    if (proxy.empty()) proxy = GetEnv(name).value_or("");
  }
  if (proxy.empty()) return std::nullopt;
  const std::uint64_t libcurl_default = proxy.starts_with("https://") ? 443 : 1080;
  return ParseUnsigned(Cut(proxy.substr(proxy.rfind(':') + 1), "/").first)
      .value_or(libcurl_default);
}

void Configure(CURL* handle, const NetworkSettings& network, const HttpRequest& request) {
  const long timeout_seconds = network.timeout_seconds;
  Curl().easy_setopt(handle, CURLOPT_URL, request.url.secret_text().c_str());
  Curl().easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  Curl().easy_setopt(handle, CURLOPT_USERAGENT,
                     fmt::format("tidegate/{}", ProductVersion()).c_str());
  Curl().easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  Curl().easy_setopt(handle, CURLOPT_BUFFERSIZE, 256L << 10);
  Curl().easy_setopt(handle, CURLOPT_PIPEWAIT, request.url.is_https() ? 1L : 0L);
  Curl().easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, timeout_seconds);
  Curl().easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, kSlowestBytesPerSecond);
  Curl().easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, timeout_seconds);
  Curl().easy_setopt(handle, CURLOPT_TIMEOUT, 60 * timeout_seconds);
  if (!request.accept.empty()) Curl().easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "gzip");
  if (!network.proxy.empty()) {
    Curl().easy_setopt(handle, CURLOPT_PROXY, network.proxy.c_str());
  } else if (IsLoopbackHost(request.url.host())) {
    Curl().easy_setopt(handle, CURLOPT_PROXY, "");
  }
  const auto ca_file = network.ca_file.empty() ? GetEnv("SSL_CERT_FILE") : network.ca_file;
  if (ca_file) {
    Curl().easy_setopt(handle, CURLOPT_CAINFO, ca_file->c_str());
    Curl().easy_setopt(handle, CURLOPT_CAPATH, nullptr);
  }
}

std::string HeaderOf(CURL* handle, const char* name) {
  curl_header* header = nullptr;
  return Curl().easy_header(handle, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value
                                                                                     : "";
}

std::map<std::string, std::string> HeadersOf(CURL* handle, const std::vector<std::string>& names) {
  std::map<std::string, std::string> headers;
  for (const std::string& name : names) {
    std::vector<std::string> values;
    curl_header* header = nullptr;
    while (Curl().easy_header(handle, name.c_str(), values.size(), CURLH_HEADER, -1, &header) ==
           CURLHE_OK) {
      values.emplace_back(header->value);
    }
    headers[name] = Join(values, ", ");
  }
  return headers;
}

HttpResponse ResponseOf(const HttpRequest& request, Transfer transfer) {
  curl_off_t retry_after_seconds = 0;
  Curl().easy_getinfo(transfer.handle, CURLINFO_RETRY_AFTER, &retry_after_seconds);
  return {
      .url = request.url,
      .status = StatusOf(transfer.handle),
      .media_type = ToLower(Trim(Cut(HeaderOf(transfer.handle, "Content-Type"), ";").first)),
      .body = std::move(transfer.body),
      .etag = HeaderOf(transfer.handle, "ETag"),
      .location = HeaderOf(transfer.handle, "Location"),
      .retry_after_seconds =
          retry_after_seconds > 0 ? std::optional(retry_after_seconds) : std::nullopt,
      .headers = HeadersOf(transfer.handle, request.wanted_headers),
  };
}

Exchange FailureOf(const Url& url, const Transfer& transfer, CURLcode code,
                   std::string_view detail) {
  if (!transfer.sunk) return {transfer.sunk.error()};
  if (transfer.too_large) {
    return {Error(Code::kUnavailable, "the answer is larger than the limit of {}",
                  HumanSize(transfer.max_bytes))};
  }
  if (transfer.met_private_address) {
    return {.response = Error(Code::kUnavailable, "refused to contact a private address")
                            .Hint(PrivateOriginHint(url)),
            .met_private_address = true};
  }
  Error error(Code::kUnavailable, "{}{}",
              code == CURLE_PARTIAL_FILE ? "the download was cut off: " : "",
              detail.empty() ? Curl().easy_strerror(code) : detail);
  if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
    return {std::move(error).Hint("name your certificate authority in [network] ca_file")};
  }
  return {std::move(error), true};
}

}  // namespace

Exchange Send(TransferLoop& loop, const NetworkSettings& network, const HttpRequest& request,
              const Destination& destination, const std::string& authorization) {
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, Curl().slist_free_all);
  const auto add_header = [&](std::string_view start, const std::string& value) {
    if (value.empty() || value.find_first_of("\r\n") != std::string::npos) return;
    headers.reset(Curl().slist_append(headers.release(), (std::string(start) + value).c_str()));
  };
  add_header("Accept: ", request.accept);
  add_header("If-None-Match: ", request.etag);
  add_header("Content-Type: ", request.content_type);
  add_header("Authorization: ", request.authorization);
  if (destination.send_token && request.authorization.empty()) {
    add_header("Authorization: ", authorization);
  }
  // Waiting for "100 Continue" costs a round trip, or a second where a proxy never sends it.
  if (request.method != "GET") add_header("Expect", ":");

  const std::unique_ptr<CURL, void (*)(CURL*)> handle(Curl().easy_init(), Curl().easy_cleanup);
  Transfer transfer{.handle = handle.get(),
                    .max_bytes = request.max_bytes,
                    .destination = destination,
                    .proxy_port = HttpsProxyPort(network),
                    .upload = request.body};
  if (request.open_sink) {
    Result<Sink> sink = request.open_sink();
    if (!sink) return {std::move(sink).error()};
    transfer.sink = *std::move(sink);
  }
  std::array<char, CURL_ERROR_SIZE> detail{};
  Configure(handle.get(), network, request);
  ConfigureMethod(request.method, transfer);
  Curl().easy_setopt(handle.get(), CURLOPT_HTTPHEADER, headers.get());
  Curl().easy_setopt(handle.get(), CURLOPT_ERRORBUFFER, detail.data());
  Curl().easy_setopt(handle.get(), CURLOPT_WRITEFUNCTION, OnBody);
  Curl().easy_setopt(handle.get(), CURLOPT_WRITEDATA, &transfer);
  Curl().easy_setopt(handle.get(), CURLOPT_OPENSOCKETFUNCTION, OnSocket);
  Curl().easy_setopt(handle.get(), CURLOPT_OPENSOCKETDATA, &transfer);
  Curl().easy_setopt(handle.get(), CURLOPT_PREREQFUNCTION, OnConnected);
  Curl().easy_setopt(handle.get(), CURLOPT_PREREQDATA, &transfer);

  const CURLcode code = loop.Perform(handle.get());
  if (code != CURLE_OK) return FailureOf(request.url, transfer, code, detail.data());
  std::optional<Endpoint> peer = transfer.peer;
  return {.response = ResponseOf(request, std::move(transfer)), .peer = std::move(peer)};
}

}  // namespace tidegate
