#pragma once

#include <string>
#include <string_view>

#include "core/result.h"

namespace tidegate {

/// An http or https URL with no credentials, read by the same parser that will fetch it.
class Url {
 public:
  static Result<Url> Parse(std::string_view text);
  /// Where a link or redirect on this page leads.
  Result<Url> Resolve(std::string_view reference) const;
  /// This URL as a folder, with `path` below it. `path` must already be escaped.
  Url Below(std::string_view path) const;

  bool is_https() const { return origin_.starts_with("https:"); }
  /// In lower case; an IPv6 address has no brackets.
  const std::string& host() const { return host_; }
  /// Scheme, host and, unless it is the default, port.
  const std::string& origin() const { return origin_; }
  std::string ToString() const { return origin_ + path_ + query_; }
  /// Without the query, which may hold a signed token.
  std::string Redacted() const { return origin_ + path_; }

 private:
  Url() = default;
  static Result<Url> Parse(const std::string& base, std::string_view reference);

  std::string origin_;
  std::string host_;
  std::string path_;
  std::string query_;
};

/// `text` with any "user:password@" and query taken out of the URL that it holds.
std::string WithoutSecrets(std::string_view text);

}  // namespace tidegate
