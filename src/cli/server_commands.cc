#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <map>

#include "api/access/tokens.h"
#include "api/builds/jobs.h"
#include "api/monitor.h"
#include "api/server/server.h"
#include "api/settings.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "core/process.h"
#include "core/text.h"
#include "core/unicode.h"
#include "workflow/home/fleet.h"
#include "workflow/review.h"

namespace tidegate::cli {
namespace {

int signal_pipe = -1;
volatile std::sig_atomic_t final_status = 0;

/// Returns where each signal's number arrives. Blocking them instead would pass to child processes.
Result<UniqueFd> CatchSignals() {
  Pipe pipe = TRY(Pipe::Create());
  signal_pipe = pipe.writing.Release();
  for (const int caught : {SIGTERM, SIGINT, SIGHUP}) {
    std::ignore = std::signal(caught, [](int number) {
      const char byte = static_cast<char>(number);
      [[maybe_unused]] const ssize_t written = write(signal_pipe, &byte, 1);
    });
  }
  return std::move(pipe.reading);
}

/// Destructors join every thread, but a build or a download may have outlasted the grace period.
/// Its job is back in the queue by now, so the process ends with `status` even if they are waiting.
int LeaveSoonWith(int status) {
  constexpr unsigned kJoiningSeconds = 2;
  final_status = status;
  std::ignore = std::signal(SIGALRM, [](int /*number*/) { _exit(final_status); });
  alarm(kJoiningSeconds);
  return status;
}

struct ServeOptions {
  std::string address = "127.0.0.1:7878";
  /// Negative for the policy's server.build_workers.
  std::int64_t workers = -1;
};

Result<std::unique_ptr<api::Service>> OpenService(const Invocation& invocation,
                                                  const ServeOptions& serve) {
  if (serve.workers > api::kMostBuildWorkers)
    return Error(Code::kBadInput, "--workers may be at most {}", api::kMostBuildWorkers);
  auto service = TRY(api::Service::Open(invocation.context_options()));
  if (serve.workers >= 0) api::Jobs::Of(*service).SetWorkerCount(serve.workers);
  return service;
}

void ReloadUntilStopped(api::Service& service, const UniqueFd& signals) {
  for (char number = 0; read(signals.get(), &number, 1) == 1 && number == SIGHUP;)
    service.Reload(true);
}

Result<int> RunServer(Invocation& invocation, const ServeOptions& options) {
  const UniqueFd signals = TRY(CatchSignals());
  const auto service = TRY(OpenService(invocation, options));
  const auto server = TRY(api::Server::Start(*service, options.address));
  service->monitor().Tell("started", Json::Object({{"url", server->url()}}));
  TRY(invocation.Answer(Json::Object({{"verdict", "allow"}, {"url", server->url()}}),
                        "Listening on " + server->url() + "\n"));

  ReloadUntilStopped(*service, signals);
  return LeaveSoonWith(server->WindDown() ? 0 : 4);
}

Result<int> RunWorker(Invocation& invocation, const ServeOptions& options) {
  const UniqueFd signals = TRY(CatchSignals());
  const auto service = TRY(OpenService(invocation, options));
  const std::int64_t count =
      options.workers >= 0 ? options.workers : service->Current().settings->build_workers;
  if (count == 0) {
    return Error(Code::kBadInput, "server.build_workers is 0, so this worker would do nothing")
        .Hint("say how many builds it may run at once, with --workers N");
  }
  const api::FeedWatch feeds(*service, api::FeedWatch::Alerts::kLeaveToServers);
  api::Jobs::Of(*service).Resume();
  service->monitor().Tell("started", Json::Object({{"workers", count}}));
  TRY(invocation.Answer(Json::Object({{"verdict", "allow"}, {"workers", count}}),
                        fmt::format("Running up to {} at once\n", Count(count, "build"))));

  ReloadUntilStopped(*service, signals);
  api::Jobs::Of(*service).Close();
  api::Jobs::Of(*service).Drain(std::chrono::steady_clock::now() + api::kStoppingGrace);
  service->monitor().Tell("stopped");
  return LeaveSoonWith(0);
}

Result<int> MoveToFleet(Invocation& invocation, const std::string& repository) {
  if (repository.empty()) {
    return Error(Code::kBadInput, "a fleet needs a place for its blobs")
        .Hint("name a repository, as in --registry registry.example/tidegate/blobs");
  }
  const fleet::Moved moved =
      TRY(fleet::MoveHome(invocation.context_options(), repository, invocation.progress()));
  const std::string what =
      moved.was_done_before
          ? "This home was moved already"
          : fmt::format("Moved {} to PostgreSQL, and {} to {}", Count(moved.rows, "row"),
                        Count(moved.blobs, "blob"), repository);
  return invocation.Answer(
      Json::Object({{"verdict", "allow"},
                    {"already_moved", moved.was_done_before},
                    {"rows", moved.rows},
                    {"blobs", moved.blobs},
                    {"log_hash", moved.log_hash},
                    {"url_file", moved.url_file.string()}}),
      fmt::format("{}\nThe audit log verifies, up to {}\nThe database's URL is in {}\n"
                  "ledger.sqlite is kept, and no longer used\n",
                  what, moved.log_hash, Printable(moved.url_file.string())));
}

struct TokenOptions {
  std::string name;
  std::string role = "agent";
  std::string expires;
};

Result<int> MakeToken(Invocation& invocation, const TokenOptions& options) {
  const Timestamp now = Now();
  const api::Token token{options.name, api::RoleNamed(options.role).value(), now,
                         TRY(ExpiryOf(options.expires, now))};
  const std::string secret = TRY(api::CreateToken(*TRY(invocation.OpenContext()), token));
  invocation.progress().Note("Keep this token now: only its hash is stored");
  return invocation.Answer(api::Described(token).Add("token", secret).Add("verdict", "allow"),
                           secret + "\n");
}

std::string StandingOf(const api::Token& token) {
  if (token.revoked_at != 0) return "revoked";
  if (token.expires_at == 0) return "in force";
  return token.IsInForce(Now()) ? "until " + FormatTimestamp(token.expires_at) : "expired";
}

Result<int> ListTokens(Invocation& invocation) {
  std::map<std::string, api::Token> by_name;
  for (const auto& [hash, token] :
       TRY(api::LoadTokens(TRY(invocation.OpenContext())->store.ledger())))
    by_name[token.name] = token;
  Json list = Json::Array();
  std::vector<std::vector<std::string>> rows = {{"NAME", "ROLE", "CREATED", "STANDING"}};
  for (const auto& [name, token] : by_name) {
    list.Push(api::Described(token));
    rows.push_back({name, std::string(api::RoleName(token.role)), FormatTimestamp(token.created_at),
                    StandingOf(token)});
  }
  return invocation.Answer(Json::Object({{"verdict", "allow"}, {"tokens", list}}), Table(rows));
}

Result<int> EndToken(Invocation& invocation, const TokenOptions& options) {
  const api::Token token = TRY(api::RevokeToken(*TRY(invocation.OpenContext()), options.name));
  return invocation.Answer(api::Described(token).Add("verdict", "allow"),
                           "Revoked " + token.name + "\n");
}

}  // namespace

void AddServerCommands(CommandSpec root) {
  const auto options = std::make_shared<ServeOptions>();
  const std::string help = "Builds to run at once; by default the policy's server.build_workers";
  root.Subcommand("serve", "Serve the JSON API, the mirror and MCP")
      .Option("--listen", "HOST:PORT", options->address, "By default " + options->address)
      .Number("--workers", "N", options->workers, 0, help)
      .Does([options](Invocation& invocation) { return RunServer(invocation, *options); });
  root.Subcommand("worker", "Run the builds that servers have queued in the same ledger")
      .Number("--workers", "N", options->workers, 1, help)
      .Does([options](Invocation& invocation) { return RunWorker(invocation, *options); });

  const auto repository = std::make_shared<std::string>();
  root.Subcommand("fleet", "Share one ledger and its blobs between machines")
      .Subcommand("move", "Move this home to the PostgreSQL database in $TIDEGATE_DATABASE_URL")
      .Option("--registry", "HOST/NAME", *repository, "The OCI repository to keep blobs in")
      .Does([repository](Invocation& invocation) { return MoveToFleet(invocation, *repository); });
}

void AddTokenCommands(CommandSpec root) {
  const auto options = std::make_shared<TokenOptions>();
  CommandSpec token = root.Subcommand("token", "Create, list and revoke the server's tokens");
  token.Subcommand("create", "Create a token, and print it once")
      .Argument("NAME", options->name, "Who it is for, as the log will show it")
      .Choice("--role", options->role, {"agent", "ci", "reviewer", "admin"}, "By default agent")
      .Option("--expires", "WHEN", options->expires,
              "A date, or days such as 30d; by default never")
      .Does([options](Invocation& invocation) { return MakeToken(invocation, *options); });
  token.Subcommand("ls", "List tokens").Does(ListTokens);
  token.Subcommand("revoke", "End a token at once")
      .Argument("NAME", options->name, "As `tidegate token ls` shows it")
      .Does([options](Invocation& invocation) { return EndToken(invocation, *options); });
}

}  // namespace tidegate::cli
