#include "registry-mirror/oci/session.h"

#include <algorithm>

#include "core/json_reader.h"
#include "core/limits.h"
#include "core/process.h"
#include "core/text.h"
#include "registry-mirror/refusal_reason.h"

namespace tidegate::oci {
namespace {

std::string TakeValue(std::string_view& text, std::string_view ends_if_unquoted) {
  if (!Consume(text, "\"")) return std::string(TakeUntil(text, ends_if_unquoted));
  std::string value;
  while (!text.empty() && !Consume(text, "\"")) {
    if (text.size() > 1) Consume(text, "\\");
    value += text.front();
    text.remove_prefix(1);
  }
  return value;
}

}  // namespace

Challenges ParseChallenges(std::string_view header) {
  Challenges challenges;
  std::string scheme;
  while (!header.empty()) {
    if (Consume(header, ",")) continue;
    header = Trim(header);
    const std::string word = ToLower(TakeUntil(header, "=, \t"));
    header = Trim(header);
    if (Consume(header, "=")) {
      header = Trim(header);
      challenges[scheme].emplace(word, TakeValue(header, ", \t"));
    } else if (!word.empty()) {
      scheme = word;
      challenges.try_emplace(scheme);
    }
  }
  return challenges;
}

std::optional<std::string> NextPageIn(std::string_view header) {
  std::string_view address;
  for (header = Trim(header); !header.empty(); header = Trim(header)) {
    if (Consume(header, ",") || Consume(header, ";")) continue;
    if (Consume(header, "<")) {
      address = TakeUntil(header, ">");
      Consume(header, ">");
      continue;
    }
    const std::string name = ToLower(Trim(TakeUntil(header, "=,;")));
    if (!Consume(header, "=")) continue;
    header = Trim(header);
    const std::string value = ToLower(TakeValue(header, ",; \t"));
    if (name == "rel" && std::ranges::count(Words(value, " "), "next") > 0) {
      return std::string(address);
    }
  }
  return std::nullopt;
}

namespace {

Result<Credentials> FromVariable(const std::string& name) {
  const std::string value(Trim(GetEnv(name).value_or("")));
  if (value.empty()) {
    return Error(Code::kUnavailable, "the variable that token_env names is not set")
        .Hint("export user:password or a token under that name");
  }
  return Contains(value, ":") ? Credentials{.login = value} : Credentials{.bearer_token = value};
}

/// Docker writes a key as a host or as a URL.
std::string HostInKey(std::string_view key) {
  return ToLower(Cut(Contains(key, "://") ? Cut(key, "://").second : key, "/").first);
}

/// Gives the key too, or the one that Docker would have used.
std::pair<std::string, JsonView> EntryOf(JsonView table, const std::string& registry) {
  const std::string usual = LoginKeyOf(registry);
  if (table[usual]) return {usual, table[usual]};
  for (const auto& [key, entry] : table.Members()) {
    if (LoginKeyOf(HostInKey(key)) == usual) return {std::string(key), entry};
  }
  return {usual, {}};
}

Result<Credentials> FromHelper(const std::string& helper, std::string_view server) {
  const std::string name = "docker-credential-" + helper;
  const std::optional<Path> program =
      IsAlphanumericOr(helper, "._-") ? FindProgram(name) : std::nullopt;
  if (!program) {
    return Error(Code::kUnavailable, "it names {:.100}, which is not on PATH", name)
        .Hint("install that credential helper, or set the registry's token_env in the policy");
  }
  const ProcessOutput output = TRY(RunProcess({*program, {"get"}, CurrentEnvironment()}, server));
  if (output.status != 0 && Contains(output.out, "credentials not found")) return Credentials{};
  const Result<JsonDocument> answer = JsonDocument::Parse(output.out);
  if (output.status != 0 || !answer) {
    return Error(Code::kUnavailable, "{} gave no credentials (exit status {})", name, output.status)
        .Hint("sign in again with `docker login`");
  }
  const std::string user = (*answer)["Username"].Text();
  const std::string secret = (*answer)["Secret"].Text();
  if (secret.empty()) return Credentials{};
  return user == "<token>" ? Credentials{.refresh_token = secret}
                           : Credentials{.login = user + ":" + secret};
}

Result<Credentials> FromDockerConfig(const Path& file, const std::string& registry) {
  const std::string text = TRY(ReadFile(file, limits::kManifestBytes));
  if (Trim(text).empty()) return Credentials{};
  const Result<JsonDocument> config = JsonDocument::Parse(text);
  // The parser's own message might quote a secret.
  if (!config) return Error(Code::kBadInput, "it is not JSON").Hint("mend or remove that file");
  const auto [server, entry] = EntryOf((*config)["auths"], registry);
  const std::string own_helper = EntryOf((*config)["credHelpers"], registry).second.Text();
  if (!own_helper.empty()) return FromHelper(own_helper, server);

  const std::optional<std::string> login = FromBase64(entry["auth"].Text());
  if (!login) {
    return Error(Code::kBadInput, "the auth of {} is not base64", registry)
        .Hint("sign in again with `docker login`");
  }
  Credentials found{*login, entry["identitytoken"].Text(), entry["registrytoken"].Text()};
  if (found.login.empty() && entry["password"]) {
    found.login = entry["username"].Text() + ":" + entry["password"].Text();
  }
  const std::string store = (*config)["credsStore"].Text();
  if (found.IsAnonymous() && !store.empty()) return FromHelper(store, server);
  return found;
}

/// From the variable that the upstream's token_env names, which holds "user:password" or a token;
/// else from Docker's config file, or the credential helper that it names. `registry` is the name
/// that references use. No error quotes a secret.
Result<Credentials> FindCredentials(const std::string& registry, const Upstream& upstream) {
  if (!upstream.token_env.empty()) return FromVariable(upstream.token_env);
  const std::optional<std::string> home = GetEnv("HOME");
  const std::string folder = GetEnv("DOCKER_CONFIG").value_or(home ? *home + "/.docker" : "");
  const Path file = Path(folder) / "config.json";
  if (folder.empty() || !Exists(file)) return Credentials{};
  return FromDockerConfig(file, registry).While(file.string());
}

constexpr const char* kChallengeHeader = "WWW-Authenticate";
/// Another thread's token may be too narrow for this request, so one sign-in is not always enough.
constexpr int kSignInsForARequest = 2;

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

Error Session::Explain(const HttpResponse& refusal) {
  const std::scoped_lock lock(mutex_);
  Error error(refusal.status == 404 ? Code::kNotFound : Code::kUnavailable, "{} answered HTTP {}{}",
              refusal.url.Redacted(), refusal.status, ReasonFor(refusal, secrets_));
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
  if (!credentials_) {
    credentials_ = TRY(FindCredentials(reference_.registry, upstream_));
    secrets_ = {"Basic " + ToBase64(credentials_->login), credentials_->refresh_token};
  }
  Challenges challenges = ParseChallenges(refusal.headers.at(kChallengeHeader));
  if (!credentials_->bearer_token.empty()) {
    authorization_ = "Bearer " + credentials_->bearer_token;
  } else if (auto& bearer = challenges["bearer"]; !bearer["realm"].empty()) {
    authorization_ = "Bearer " + TRY(FetchToken(bearer["realm"], bearer["service"]));
  } else if (challenges.contains("basic") && !credentials_->login.empty()) {
    authorization_ = "Basic " + ToBase64(credentials_->login);
  }
  secrets_.push_back(authorization_);
  return authorization_;
}

Result<HttpResponse> Session::Send(HttpRequest request) {
  HttpResponse response = TRY(Try(std::move(request)));
  if (response.status / 100 == 2) return response;
  return Explain(response);
}

Result<HttpResponse> Session::Try(HttpRequest request) {
  const bool writes = request.method != "GET" && request.method != "HEAD";
  const bool is_own = request.url.origin() == upstream_.url.origin();
  request.wanted_headers.emplace_back(kChallengeHeader);
  if (is_own) request.authorization = Authorization(writes);
  for (int sign_ins = 0;; ++sign_ins) {
    HttpResponse response = TRY(http_.Call(addresses_, request));
    // Only the registry itself may ask for credentials, not a host that it redirects to.
    if (response.status != 401 || !is_own || response.url.origin() != upstream_.url.origin() ||
        sign_ins == kSignInsForARequest) {
      return response;
    }
    std::string fresh = TRY(SignIn(response, request.authorization, writes)
                                .While("signing in to " + reference_.registry));
    if (fresh == request.authorization) return response;
    request.authorization = std::move(fresh);
  }
}

}  // namespace tidegate::oci
