#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/content.h"
#include "registry-mirror/upstream.h"

namespace tidegate {

class TransferLoop;

struct HttpRequest {
  Url url;
  std::uint64_t max_bytes = 0;
  /// Set for documents, which may then travel compressed. Archives must arrive byte for byte.
  std::string accept;
  /// Of the copy that we hold.
  std::string etag;
  /// If set, a 200's body goes to the sink that this gives, not to memory. It is called before each
  /// attempt, and must forget what an earlier one wrote. The sink runs on the transfer thread.
  std::function<Result<Sink>()> open_sink;

  std::string method = "GET";
  /// What a POST or PUT sends. It is streamed.
  Content body;
  std::string content_type;
  /// A whole Authorization header's value, in place of the upstream's token. It goes to the origin
  /// of `url`, and to no other that a redirect names.
  std::string authorization;
  /// Further headers to keep from the answer.
  std::vector<std::string> wanted_headers;
};

struct HttpResponse {
  bool IsUnchanged() const { return status == 304; }

  /// What answered, which after a redirect is not what was first asked for.
  Url url;
  int status = 0;
  /// In lower case, without parameters such as the charset.
  std::string media_type;
  /// Has spare capacity, so that simdjson can read it in place.
  std::string body;
  std::string etag;
  std::string location;
  std::optional<std::int64_t> retry_after_seconds;
  /// Each of the request's `wanted_headers`, empty if it was absent. Repeats are joined by commas.
  std::map<std::string, std::string> headers;
};

/// One request and its answer, with no redirect or retry.
struct Exchange {
  Result<HttpResponse> response;
  /// Whether a failure may pass if tried again.
  bool is_transient = false;
  /// Whether it was not sent, since the destination's address is private.
  bool met_private_address = false;
  /// Who took the request, after any TLS handshake: the server, or a proxy.
  std::optional<Endpoint> peer;
};

/// `authorization` is the upstream's, and is sent only if `destination` says so.
Exchange Send(TransferLoop& loop, const NetworkSettings& network, const HttpRequest& request,
              const Destination& destination, const std::string& authorization);

}  // namespace tidegate
