#include "api/server/server.h"

#include <sys/resource.h>

#include <algorithm>

#include "api/builds/jobs.h"
#include "api/builds/load_queue.h"
#include "api/mcp/session.h"
#include "api/mirror/npm/routes.h"
#include "api/mirror/pypi/routes.h"
#include "api/monitor.h"
#include "api/route.h"
#include "api/v1/routes.h"
#include "api/web/pages.h"
#include "core/limits.h"
#include "core/text.h"

namespace tidegate::api {
namespace {

/// An install asks for a whole tree at once.
constexpr double kBurstSeconds = 10;
constexpr std::uint64_t kLargestBodiesAtOnce = 4;

Response TryLater(int status, std::string_view detail) {
  Response response = Problem(status, detail, "try again in a moment");
  response.headers.emplace_back("Retry-After", "1");
  return response;
}

/// Each connection takes one, and the usual soft limit is only 1024.
void AllowManyDescriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65'536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

Result<Quotas::Share> Quotas::Take(const Caller& caller, std::uint64_t body_bytes,
                                   const ServerSettings& settings) {
  const std::scoped_lock lock(mutex_);
  Usage& usage = usage_[caller.name];
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> passed = now - std::exchange(usage.drained_at, now);
  const auto rate = static_cast<double>(settings.requests_per_second);
  usage.backlog = rate == 0 ? 0 : std::max(0.0, usage.backlog - (passed.count() * rate));
  if (rate > 0 && usage.backlog + 1 > rate * kBurstSeconds) {
    return Error(Code::kUnavailable, "{} may make {} a second (server.requests_per_second)",
                 caller.name, Count(settings.requests_per_second, "request"));
  }
  if (usage.requests >= settings.max_connections / 2 ||
      usage.body_bytes + body_bytes > kLargestBodiesAtOnce * settings.MaxBodyBytes())
    return Error(Code::kUnavailable, "{} has too many requests under way", caller.name);
  ++usage.backlog;
  ++usage.requests;
  usage.body_bytes += body_bytes;
  return Share(&usage, [this, body_bytes](Usage* held) {
    const std::scoped_lock relock(mutex_);
    --held->requests;
    held->body_bytes -= body_bytes;
  });
}

std::vector<Route> AllRoutes() {
  std::vector<Route> routes = JsonRoutes();
  AddNpmRoutes(routes);
  AddPypiRoutes(routes);
  routes.push_back(mcp::HttpRoute());
  AddPageRoutes(routes);
  return routes;
}

Result<std::unique_ptr<Server>> Server::Start(Service& service, std::string_view address) {
  const std::shared_ptr<const ServerSettings> settings = service.Current().settings;
  std::unique_ptr<Server> server(new Server(service));
  Listener listener = TRY(Listener::Bind(address));
  server->exposure_ = {listener.is_loopback, !settings->tls_key.empty()};
  TRY(server->exposure_.CheckSafe(*settings));
  server->url_ =
      fmt::format("{}://{}", server->exposure_.has_tls ? "https" : "http", listener.address);

  DaemonOptions options{
      .max_connections = settings->max_connections,
      .client_timeout = std::chrono::seconds(settings->client_timeout_seconds),
      .receive = [self = server.get()](Request& request) { return self->Receive(request); },
      .answered = std::bind_front(&Monitor::Answered, &service.monitor())};
  if (server->exposure_.has_tls) {
    options.tls_certificate =
        TRY(ReadFile(settings->tls_certificate, limits::kMiB).As(Code::kBadInput));
    options.tls_key = TRY(ReadFile(settings->tls_key, limits::kMiB).As(Code::kBadInput));
  }
  AllowManyDescriptors();
  server->daemon_ = TRY(Daemon::Start(std::move(listener), std::move(options)));
  Jobs::Of(service).Resume();
  server->feed_watch_ = std::make_unique<FeedWatch>(service);
  return server;
}

std::optional<Response> Server::FindRoute(Request& request, const Route*& found) const {
  const std::string_view method =
      request.method == "HEAD" ? std::string_view("GET") : request.method;
  std::vector<std::string_view> allowed;
  for (const Route& route : routes_) {
    std::optional<Fields> parameters = route.Match(request.path);
    if (!parameters) continue;
    if (route.method == method) {
      request.parameters = *std::move(parameters);
      found = &route;
      return std::nullopt;
    }
    if (std::ranges::count(allowed, route.method) == 0) allowed.push_back(route.method);
  }
  if (allowed.empty()) {
    return Problem(404, fmt::format("there is nothing at {:.250}", request.path),
                   "/v1/openapi.json lists what there is");
  }
  Response refusal =
      Problem(405, fmt::format("{:.250} takes only {}", request.path, Join(allowed, " and ")));
  refusal.headers.emplace_back("Allow", Join(allowed, ", "));
  return refusal;
}

Reception Server::Receive(Request& request) {
  if (is_closing_) return {TryLater(503, "the server is shutting down")};
  const Snapshot snapshot = service_.Current();
  if (snapshot.failure) return {TryLater(503, "the server cannot read its ledger")};
  const Route* route = nullptr;
  std::optional<Response> no_route = FindRoute(request, route);
  const bool is_for_page = route != nullptr && route->permission == Permission::kPage;
  Reception reception{Authenticate(snapshot, exposure_, request, is_for_page)};
  if (reception.refusal) return reception;
  if (route == nullptr) return {std::move(no_route)};
  reception.route = route->pattern;
  reception.refusal = Forbid(request.caller, route->permission);
  if (reception.refusal) return reception;

  const std::uint64_t limit = std::min(route->max_body_bytes, snapshot.settings->MaxBodyBytes());
  Result<Quotas::Share> share =
      quotas_.Take(request.caller, std::min(AnnouncedLength(request).value_or(limit), limit),
                   *snapshot.settings);
  if (!share) return {.refusal = TryLater(429, share.error().message()), .route = route->pattern};
  reception.share = *std::move(share);
  reception.max_body_bytes = limit;
  reception.answer = [this, route](const Request& whole) { return Answer(*route, whole); };
  return reception;
}

Response Server::Answer(const Route& route, const Request& request) try {
  Result<Response> response = route.handler(service_, request);
  if (!response) return Problem(response.error());
  // The mirror's pages quote packages, and share an origin with the page that holds a token.
  if (route.permission != Permission::kPage && Contains(response->content_type, "html"))
    response->headers.emplace_back("Content-Security-Policy", "default-src 'none'");
  return *std::move(response);
} catch (const std::exception& exception) {
  return Problem(500, exception.what());
}

Status Server::WindDown() {
  const auto deadline = std::chrono::steady_clock::now() + kStoppingGrace;
  is_closing_ = true;
  Jobs::Of(service_).Close();
  LoadQueue::Of(service_).Close();
  daemon_->connections().Drain(deadline);
  Jobs::Of(service_).Drain(deadline);
  Status flushed = service_.FlushLog();
  service_.monitor().Tell("stopped");
  return flushed;
}

}  // namespace tidegate::api
