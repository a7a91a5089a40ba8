#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/json_reader.h"
#include "core/json_writer.h"
#include "registry-mirror/url.h"

namespace tidegate::api {

/// The way to another machine's `tidegate serve`. It follows no redirect, so the token goes nowhere
/// else. Every failure is an error; only the server's own "bad request" is Code::kBadInput.
class ServerClient {
 public:
  /// Takes the token from $TIDEGATE_TOKEN, if that is set.
  static Result<ServerClient> For(std::string_view url);

  /// `path` has no slash at its start.
  Result<JsonDocument> Get(std::string_view path) const;
  Result<JsonDocument> Post(std::string_view path, const Json& body) const;

  const Url& url() const { return url_; }
  /// For an answer that is JSON, but not what was asked for.
  Error Nonsense() const;

 private:
  ServerClient(Url url, std::string token) : url_(std::move(url)), token_(std::move(token)) {}
  Result<JsonDocument> Send(std::string_view path, const std::string* body) const;

  Url url_;
  std::string token_;
};

}  // namespace tidegate::api
