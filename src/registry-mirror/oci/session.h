#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "registry-mirror/http_client.h"
#include "registry-mirror/oci/reference.h"
#include "registry-mirror/upstream.h"

namespace tidegate::oci {

// The headers of a registry's answers that have a grammar of their own.

/// The ways to sign in that a server offers, each with its parameters. Names are in lower case.
using Challenges = std::map<std::string, std::map<std::string, std::string>>;

/// Reads a WWW-Authenticate header, as far as it makes sense.
Challenges ParseChallenges(std::string_view header);

/// The address, perhaps a relative one, that a Link header gives for the next page of a list.
std::optional<std::string> NextPageIn(std::string_view header);

/// What identifies us to a registry. All empty for an anonymous user.
struct Credentials {
  bool IsAnonymous() const {
    return login.empty() && refresh_token.empty() && bearer_token.empty();
  }

  /// "user:password".
  std::string login;
  /// To be traded for a token at the registry's realm. Docker calls it an identity token.
  std::string refresh_token;
  /// For the registry itself.
  std::string bearer_token;
};

/// Sends the requests for one repository, and signs in when the registry asks. Thread-safe.
///
/// Credentials go to the registry's own origin, and to the token realm that it names if
/// CheckDestination() permits that. They follow no redirect to another origin.
class Session {
 public:
  Session(HttpClient& http, Upstream upstream, Reference reference);

  /// `path` is below /v2/<repository>/.
  Url UrlOf(std::string_view path) const;
  /// Fails unless the answer's status is 2xx: 404 is Code::kNotFound, all else Code::kUnavailable.
  Result<HttpResponse> Send(HttpRequest request);
  /// The same, but leaves the status for the caller to judge, and to Explain().
  Result<HttpResponse> Try(HttpRequest request);
  Error Explain(const HttpResponse& refusal);

 private:
  std::string Authorization(bool writes);
  /// Gives a new Authorization header, since `refused` was.
  Result<std::string> SignIn(const HttpResponse& refusal, const std::string& refused, bool writes);
  Result<std::string> FetchToken(const std::string& realm, const std::string& service);

  HttpClient& http_;
  Upstream upstream_;
  /// Without token_env, which HttpClient would send as a bearer token whatever it holds.
  Upstream addresses_;
  Reference reference_;

  /// Signing in may have to explain a refusal.
  std::recursive_mutex mutex_;
  std::optional<Credentials> credentials_;
  std::string authorization_;
  /// All that was ever sent, which a refusal might echo.
  std::vector<std::string> secrets_;
  bool has_written_ = false;
};

}  // namespace tidegate::oci
