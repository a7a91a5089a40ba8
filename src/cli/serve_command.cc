#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>

#include "api/builds/jobs.h"
#include "api/monitor.h"
#include "api/server.h"
#include "api/settings.h"
#include "cli/commands.h"
#include "cli/fleet/commands.h"
#include "cli/invocation.h"
#include "core/text.h"

namespace tidegate::cli {
namespace {

int signal_pipe = -1;
volatile std::sig_atomic_t final_status = 0;

/// Returns where each signal's number arrives. Blocking them instead would pass to child processes.
Result<UniqueFd> CatchSignals() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return Error::FromErrno("create a pipe");
  signal_pipe = ends[1];
  for (const int caught : {SIGTERM, SIGINT, SIGHUP}) {
    std::ignore = std::signal(caught, [](int number) {
      const char byte = static_cast<char>(number);
      [[maybe_unused]] const ssize_t written = write(signal_pipe, &byte, 1);
    });
  }
  return UniqueFd(ends[0]);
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
  const GlobalOptions& options = invocation.options();
  auto service = TRY(api::Service::Open({options.home, options.policy, options.offline}));
  if (serve.workers >= 0) service->jobs().SetWorkerCount(serve.workers);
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
  service->jobs().Resume();
  service->monitor().Tell("started", Json::Object({{"workers", count}}));
  TRY(invocation.Answer(Json::Object({{"verdict", "allow"}, {"workers", count}}),
                        fmt::format("Running up to {} at once\n", Count(count, "build"))));

  ReloadUntilStopped(*service, signals);
  service->jobs().Close();
  service->jobs().Drain(std::chrono::steady_clock::now() + api::kStoppingGrace);
  service->monitor().Tell("stopped");
  return LeaveSoonWith(0);
}

}  // namespace

void AddServeCommand(CommandSpec root) {
  const auto options = std::make_shared<ServeOptions>();
  const std::string help = "Builds to run at once; by default the policy's server.build_workers";
  root.Subcommand("serve", "Serve the JSON API, the mirror and MCP")
      .Option("--listen", "HOST:PORT", options->address, "By default " + options->address)
      .Number("--workers", "N", options->workers, 0, help)
      .Does([options](Invocation& invocation) { return RunServer(invocation, *options); });
  root.Subcommand("worker", "Run the builds that servers have queued in the same ledger")
      .Number("--workers", "N", options->workers, 1, help)
      .Does([options](Invocation& invocation) { return RunWorker(invocation, *options); });
  AddFleetCommands(root);
}

}  // namespace tidegate::cli
