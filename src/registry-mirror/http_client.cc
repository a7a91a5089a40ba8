#include "registry-mirror/http_client.h"

#include <chrono>
#include <random>
#include <thread>

#include "core/parallel_fetch.h"
#include "core/text.h"
#include "core/timestamp.h"
#include "registry-mirror/curl_library.h"
#include "registry-mirror/logins.h"
#include "registry-mirror/refusal_reason.h"

namespace tidegate {
namespace {

constexpr int kMaxRedirects = 5;
constexpr std::int64_t kLongestRetryAfterSeconds = 60;
/// After this many requests in a row have used up their retries, the origin is left alone for a
/// while. Otherwise a dead registry would cost the full timeout for each of a thousand packages.
constexpr int kFailuresThatMakeAnOutage = 8;
constexpr std::int64_t kOutageSeconds = 10;
constexpr std::string_view kRetryHint =
    "check the upstream and the [network] settings, then retry; --offline builds from the cache";

bool IsRedirect(int status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

bool IsTransient(int status) {
  return status == 408 || status == 429 || (status >= 500 && status != 501);
}

/// Doubles each time, with jitter so that parallel requests do not return in step.
std::chrono::milliseconds Backoff(std::int64_t attempt) {
  const std::int64_t base_ms = std::int64_t{200} << std::min<std::int64_t>(attempt, 6);
  return std::chrono::milliseconds(base_ms + (std::random_device()() % base_ms));
}

Error Refusal(const Upstream& upstream, const HttpRequest& request, const HttpResponse& response) {
  if (response.status == 404 || response.status == 410)
    return {Code::kNotFound, "HTTP {}", response.status};
  // Only the words of a server that the operator chose are shown, and a form may hold a secret.
  const bool is_quotable = upstream.is_in_policy &&
                           response.url.origin() == upstream.url.origin() &&
                           !Contains(request.content_type, "form");
  const Result<std::string> sent = AuthorizationFor(upstream, response.url);
  Error error(Code::kUnavailable, "HTTP {}{}", response.status,
              is_quotable && sent ? ReasonFor(response, {request.authorization, *sent}) : "");
  if (response.status != 401 && response.status != 403) return error;
  return std::move(error).Hint(LoginHint(upstream, response.url));
}

}  // namespace

HttpClient::HttpClient(NetworkSettings network) : network_(std::move(network)) {}
HttpClient::~HttpClient() = default;

TransferLoop& HttpClient::Loop() {
  const std::scoped_lock lock(mutex_);
  if (!loop_) loop_ = std::make_unique<TransferLoop>();
  return *loop_;
}

Status HttpClient::CheckStillAnswering(const std::string& origin) {
  const std::scoped_lock lock(mutex_);
  const Outage& outage = outages_[origin];
  if (outage.failures_in_a_row < kFailuresThatMakeAnOutage ||
      Now() - outage.last_failure_at > kOutageSeconds) {
    return Ok{};
  }
  return Error(Code::kUnavailable, "not tried, as the upstream keeps failing: {}",
               outage.last_reason);
}

void HttpClient::RecordOutcome(const std::string& origin, const Result<HttpResponse>& outcome) {
  const std::scoped_lock lock(mutex_);
  Outage& outage = outages_[origin];
  outage =
      outcome ? Outage{} : Outage{outage.failures_in_a_row + 1, Now(), outcome.error().message()};
}

std::set<Endpoint> HttpClient::EndpointsOf(const Upstream& upstream) {
  const std::scoped_lock lock(mutex_);
  return endpoints_[upstream.url.origin()];
}

Exchange HttpClient::SendOnce(const Upstream& upstream, const HttpRequest& request,
                              const std::string& authorization) {
  const Url& url = request.url;
  const Result<Destination> destination =
      CheckDestination(upstream, network_, url, EndpointsOf(upstream));
  if (!destination) {
    return {.response = destination.error(), .met_private_address = IsPrivateHost(url.host())};
  }
  NetworkSettings network = network_;
  if (network.ca_file.empty() && upstream.settings) network.ca_file = upstream.settings->ca_file;
  Exchange exchange = Send(Loop(), network, request, *destination, authorization);
  if (exchange.peer && url.is_https() && IsPrivateHost(exchange.peer->address)) {
    const std::scoped_lock lock(mutex_);
    endpoints_[url.origin()].insert(*exchange.peer);
  }
  return exchange;
}

Exchange HttpClient::Attempt(const Upstream& upstream, const HttpRequest& request,
                             const std::string& authorization) {
  Exchange exchange = SendOnce(upstream, request, authorization);
  if (!exchange.met_private_address || !MayShareAddress(upstream, request.url)) return exchange;
  // The link may have come from the cache, so that the upstream has not been asked yet.
  const Result<std::string> own = AuthorizationFor(upstream, upstream.url);
  Exchange probe = SendOnce(upstream, {.url = upstream.url, .method = "HEAD"}, own ? *own : "");
  return probe.response ? SendOnce(upstream, request, authorization) : std::move(probe);
}

Result<HttpResponse> HttpClient::SendWithRetries(const Upstream& upstream,
                                                 const HttpRequest& request) {
  NoteWaiting();
  const std::string authorization = TRY(AuthorizationFor(upstream, request.url));
  TRY(CheckStillAnswering(request.url.origin()).Hint(kRetryHint));
  for (std::int64_t attempt = 0;; ++attempt) {
    Exchange exchange = Attempt(upstream, request, authorization);
    std::chrono::milliseconds asked_pause(0);
    if (exchange.response && IsTransient(exchange.response->status)) {
      const std::int64_t asked_seconds = exchange.response->retry_after_seconds.value_or(0);
      Error error = Refusal(upstream, request, *exchange.response);
      if (asked_seconds > kLongestRetryAfterSeconds) {
        return std::move(error).Hint(fmt::format("retry in {} s, as it asks", asked_seconds));
      }
      asked_pause = std::chrono::seconds(asked_seconds);
      exchange = {std::move(error), true};
    }
    if (!exchange.is_transient || attempt == network_.retries) {
      if (exchange.response || exchange.is_transient) {
        RecordOutcome(request.url.origin(), exchange.response);
      }
      return std::move(exchange.response).Hint(kRetryHint);
    }
    std::this_thread::sleep_for(std::max(asked_pause, Backoff(attempt)));
  }
}

Result<HttpResponse> HttpClient::Get(const Upstream& upstream, const HttpRequest& request) {
  HttpResponse response = TRY(Call(upstream, request));
  if (response.status == 200 || (response.IsUnchanged() && !request.etag.empty())) return response;
  return Refusal(upstream, request, response).While("fetching " + request.url.Redacted());
}

Result<HttpResponse> HttpClient::Call(const Upstream& upstream, HttpRequest request) {
  const bool writes = request.method != "GET" && request.method != "HEAD";
  const std::string context = (writes ? "sending to " : "fetching ") + request.url.Redacted();
  if (network_.offline) {
    return Error(Code::kUnavailable, "{} {}", request.url.Redacted(),
                 writes ? "cannot be reached offline" : "is not in the cache")
        .Hint("run once without --offline");
  }
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    HttpResponse response = TRY(SendWithRetries(upstream, request).While(context));
    if (!IsRedirect(response.status)) return response;
    Url next = TRY(request.url.Resolve(response.location).As(Code::kUnavailable).While(context));
    if (next.origin() != request.url.origin()) {
      if (writes) return response;
      request.authorization.clear();
    }
    request.url = std::move(next);
  }
  return Error(Code::kUnavailable, "{}: more than {} redirects", context, kMaxRedirects)
      .Hint("check the upstream's URL in the policy");
}

}  // namespace tidegate
