#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "api/access/caller.h"
#include "core/content.h"

namespace tidegate::api {

using Fields = std::vector<std::pair<std::string, std::string>>;

struct Request {
  /// Each is empty if there is none. A header's name must be given in lower case.
  std::string_view Header(std::string_view name) const;
  std::string_view Query(std::string_view name) const;
  /// What `{name}` or `{name...}` in the route's pattern matched, percent-decoded.
  std::string_view Parameter(std::string_view name) const;

  /// HEAD takes the route for GET, and the server drops the body.
  std::string method;
  /// As it was sent, so still percent-encoded, without the query.
  std::string path;
  Fields query;
  Fields headers;
  Fields parameters;
  std::string body;
  Caller caller;
  /// How the client reaches this server, such as "https://gate.example:8443", from a checked Host.
  std::string origin;
};

/// Sent from its start, by the kernel where it can.
struct FileBody {
  UniqueFd file;
  std::uint64_t size_bytes = 0;
};

struct Response {
  int status = 200;
  std::string content_type = "application/json";
  /// SharedBytes are not copied.
  std::variant<std::string, SharedBytes, FileBody> body;
  Fields headers;
  /// Printable ASCII to replace the status's usual words, for clients that show nothing else. Only
  /// with a short string as the body. The connection is then closed.
  std::string reason_phrase;
};

/// An RFC 9457 problem: {type, title, status, detail, next_step}.
Response Problem(int status, std::string_view detail, std::string_view next_step = {});
/// With the status that the error's code stands for.
Response Problem(const Error& error);

}  // namespace tidegate::api
