#include "api/client/server_client.h"

#include <array>
#include <memory>

#include "core/limits.h"
#include "core/process.h"
#include "core/text.h"
#include "registry-mirror/curl_library.h"
#include "registry-mirror/upstream.h"

namespace tidegate::api {
namespace {

constexpr long kConnectSeconds = 10;
/// The first vet of a large project reads thousands of documents upstream.
constexpr long kAnswerSeconds = 600;

std::size_t AppendAnswer(char* bytes, std::size_t /*size*/, std::size_t count, void* answer) {
  auto& text = *static_cast<std::string*>(answer);
  if (text.size() + count > limits::kMetadataBytes) return 0;
  text.append(bytes, count);
  return count;
}

Error ErrorForProblem(long status, JsonView problem) {
  const std::string detail = problem["detail"].Text();
  const std::string next_step = problem["next_step"].Text();
  if (status == 400 || status == 413 || status == 422) {
    return Error(Code::kBadInput, "{}", detail).Hint(next_step);
  }
  Error error(Code::kUnavailable, "the server answered {}: {}", status, detail);
  if (status == 401) return std::move(error).Hint("set TIDEGATE_TOKEN to a token of that server");
  return std::move(error).Hint(next_step);
}

}  // namespace

Result<ServerClient> ServerClient::For(std::string_view url) {
  Url parsed = TRY(
      Url::Parse(url)
          .As(Code::kBadInput)
          .While("--server")
          .Hint("write it like https://gate.example:8443, and put the token in TIDEGATE_TOKEN"));
  if (!parsed.is_https() && !IsLoopbackHost(parsed.host())) {
    return Error(Code::kBadInput, "{} is plain http, away from loopback", parsed.origin())
        .Hint("use https, so that nobody on the way can read the token or change a verdict");
  }
  std::string token(Trim(GetEnv("TIDEGATE_TOKEN").value_or("")));
  if (!IsAlphanumericOr(token, "-._~+/=")) {
    return Error(Code::kBadInput, "TIDEGATE_TOKEN holds characters that no token has")
        .Hint("set it to the token alone");
  }
  return ServerClient(std::move(parsed), std::move(token));
}

Error ServerClient::Nonsense() const {
  return Error(Code::kUnavailable, "{} does not answer as a tidegate server does", url_.Redacted())
      .Hint("check --server or TIDEGATE_SERVER, and any proxy on the way");
}

Result<JsonDocument> ServerClient::Get(std::string_view path) const {
  return Send(path, nullptr);
}

Result<JsonDocument> ServerClient::Post(std::string_view path, const Json& body) const {
  const std::string text = body.Compact();
  return Send(path, &text);
}

Result<JsonDocument> ServerClient::Send(std::string_view path, const std::string* body) const {
  const CurlLibrary& curl = Curl();
  TransferLoop loop;
  const std::unique_ptr<CURL, decltype(curl.easy_cleanup)> handle(curl.easy_init(),
                                                                  curl.easy_cleanup);
  curl_slist* lines = curl.slist_append(nullptr, "Expect:");
  if (body != nullptr) lines = curl.slist_append(lines, "Content-Type: application/json");
  if (!token_.empty())
    lines = curl.slist_append(lines, ("Authorization: Bearer " + token_).c_str());
  const std::unique_ptr<curl_slist, decltype(curl.slist_free_all)> headers(lines,
                                                                           curl.slist_free_all);
  const auto set = [&](CURLoption option, auto value) {
    curl.easy_setopt(handle.get(), option, value);
  };

  const auto [route, query] = Cut(path, "?");
  const std::string target = fmt::format("{}{}{}", url_.Below(route).WithoutQuery().secret_text(),
                                         query.empty() ? "" : "?", query);
  std::string answer;
  std::array<char, CURL_ERROR_SIZE> detail{};
  set(CURLOPT_URL, target.c_str());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  set(CURLOPT_TIMEOUT, kAnswerSeconds);
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_ERRORBUFFER, detail.data());
  set(CURLOPT_WRITEFUNCTION, AppendAnswer);
  set(CURLOPT_WRITEDATA, &answer);
  if (IsLoopbackHost(url_.host())) set(CURLOPT_PROXY, "");
  if (const std::optional<std::string> ca_file = GetEnv("SSL_CERT_FILE"))
    set(CURLOPT_CAINFO, ca_file->c_str());
  if (body != nullptr) {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body->size()));
    set(CURLOPT_POSTFIELDS, body->data());
  }

  if (const CURLcode code = loop.Perform(handle.get()); code != CURLE_OK) {
    return Error(Code::kUnavailable, "no answer from {}: {}", url_.origin(),
                 detail[0] != '\0' ? detail.data() : curl.easy_strerror(code))
        .Hint("check that `tidegate serve` runs there, and try again");
  }
  long status = 0;
  curl.easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &status);
  Result<JsonDocument> document = JsonDocument::Parse(answer);
  if (document && (status == 200 || status == 202)) return document;
  if (document && status >= 400 && (*document)["detail"].String())
    return ErrorForProblem(status, document->root());
  return Nonsense().While(fmt::format("status {}", status));
}

}  // namespace tidegate::api
