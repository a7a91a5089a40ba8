#include "registry-mirror/oci/session.h"

#include "core/json_reader.h"
#include "core/limits.h"
#include "core/text.h"
#include "registry-mirror/oci/headers.h"

namespace tidegate::oci {
namespace {

constexpr const char* kChallengeHeader = "WWW-Authenticate";
/// Another thread's token may be too narrow for this request, so one sign-in is not always enough.
constexpr int kSignInsForARequest = 2;

/// Such as " (MANIFEST_UNKNOWN)". The registry's prose is left out: it may echo what it was sent.
std::string ErrorCodeIn(const std::string& body) {
  const Result<JsonDocument> json = JsonDocument::Parse(body);
  if (!json || (*json)["errors"].Items().empty()) return "";
  const std::string code = (*json)["errors"].Items().front()["code"].Text();
  const bool is_code = !code.empty() && Words(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_").empty();
  return is_code ? fmt::format(" ({:.40})", code) : "";
}

}  // namespace

Session::Session(HttpClient& http, Upstream upstream, Reference reference)
    : http_(http),
      upstream_(std::move(upstream)),
      addresses_(upstream_),
      reference_(std::move(reference)) {
  addresses_.token_env.clear();
}

Url Session::UrlOf(std::string_view path) const {
  return upstream_.url.Below(fmt::format("v2/{}/{}", reference_.repository, path));
}

std::string Session::Authorization(bool writes) {
  const std::scoped_lock lock(mutex_);
  // Sent bare, the first write draws a challenge. With a token to pull it may draw a final 403.
  return writes && !has_written_ ? "" : authorization_;
}

Error Session::Explain(const HttpResponse& refusal) const {
  Error error(refusal.status == 404 ? Code::kNotFound : Code::kUnavailable, "{} answered HTTP {}{}",
              refusal.url.Redacted(), refusal.status, ErrorCodeIn(refusal.body));
  if (refusal.status == 404) return std::move(error).Hint("check the image's name and tag");
  if (refusal.status != 401 && refusal.status != 403) {
    return std::move(error).Hint("check the registry's log, and its url in the policy");
  }
  return std::move(error).Hint(
      upstream_.token_env.empty()
          ? fmt::format("check the name, and sign in with `docker login {}`, or set the "
                        "registry's token_env in the policy",
                        reference_.registry)
          : "check the credentials in the variable that the registry's token_env names");
}

Result<std::string> Session::FetchToken(const std::string& realm, const std::string& service) {
  std::string form =
      "scope=" + PercentEncoded(fmt::format("repository:{}:{}", reference_.repository,
                                            has_written_ ? "pull,push" : "pull"));
  if (!service.empty()) form += "&service=" + PercentEncoded(service);
  const bool trades = !credentials_->refresh_token.empty();
  const std::string address = trades ? realm : realm + (Contains(realm, "?") ? "&" : "?") + form;
  HttpRequest request{.url = TRY(upstream_.url.Resolve(address).As(Code::kUnavailable)),
                      .max_bytes = limits::kMiB};
  if (trades) {
    request.method = "POST";
    request.content_type = "application/x-www-form-urlencoded";
    request.body = Content(form + "&client_id=tidegate&grant_type=refresh_token&refresh_token=" +
                           PercentEncoded(credentials_->refresh_token));
  } else if (!credentials_->login.empty()) {
    request.authorization = "Basic " + ToBase64(credentials_->login);
  }
  const HttpResponse response = TRY(http_.Call(addresses_, std::move(request)));
  // A missing realm must not pass for a missing image.
  if (response.status != 200) return Explain(response).As(Code::kUnavailable);
  if (const Result<JsonDocument> json = JsonDocument::Parse(response.body)) {
    for (const char* key : {"token", "access_token"}) {
      if (std::string token = (*json)[key].Text(); !token.empty()) return token;
    }
  }
  return Error(Code::kUnavailable, "{} gave no token", response.url.Redacted())
      .Hint("check the registry's token service");
}

Result<std::string> Session::SignIn(const HttpResponse& refusal, const std::string& refused,
                                    bool writes) {
  const std::scoped_lock lock(mutex_);
  const bool needs_wider_scope = writes && !std::exchange(has_written_, true);
  if (authorization_ != refused && !needs_wider_scope) return authorization_;
  if (!credentials_) credentials_ = TRY(FindCredentials(reference_.registry, upstream_));
  Challenges challenges = ParseChallenges(refusal.headers.at(kChallengeHeader));
  if (!credentials_->bearer_token.empty()) {
    authorization_ = "Bearer " + credentials_->bearer_token;
  } else if (auto& bearer = challenges["bearer"]; !bearer["realm"].empty()) {
    authorization_ = "Bearer " + TRY(FetchToken(bearer["realm"], bearer["service"]));
  } else if (challenges.contains("basic") && !credentials_->login.empty()) {
    authorization_ = "Basic " + ToBase64(credentials_->login);
  }
  return authorization_;
}

Result<HttpResponse> Session::Send(HttpRequest request) {
  const bool writes = request.method != "GET" && request.method != "HEAD";
  const bool is_own = request.url.origin() == upstream_.url.origin();
  request.wanted_headers.emplace_back(kChallengeHeader);
  if (is_own) request.authorization = Authorization(writes);
  for (int sign_ins = 0;; ++sign_ins) {
    HttpResponse response = TRY(http_.Call(addresses_, request));
    if (response.status / 100 == 2) return response;
    // Only the registry itself may ask for credentials, not a host that it redirects to.
    if (response.status != 401 || !is_own || response.url.origin() != upstream_.url.origin() ||
        sign_ins == kSignInsForARequest) {
      return Explain(response);
    }
    std::string fresh = TRY(SignIn(response, request.authorization, writes)
                                .While("signing in to " + reference_.registry));
    if (fresh == request.authorization) return Explain(response);
    request.authorization = std::move(fresh);
  }
}

}  // namespace tidegate::oci
