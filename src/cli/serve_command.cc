#include <fcntl.h>

#include <array>
#include <csignal>

#include "api/monitor.h"
#include "api/server.h"
#include "cli/commands.h"
#include "cli/invocation.h"

namespace tidegate::cli {
namespace {

int signal_pipe = -1;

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

Result<int> RunServer(Invocation& invocation, const std::string& address) {
  const GlobalOptions& options = invocation.options();
  const UniqueFd signals = TRY(CatchSignals());
  const auto service = TRY(api::Service::Open({options.home, options.policy, options.offline}));
  const auto server = TRY(api::Server::Start(*service, address));
  service->monitor().Tell("started", Json::Object({{"url", server->url()}}));
  TRY(invocation.Answer(Json::Object({{"verdict", "allow"}, {"url", server->url()}}),
                        "Listening on " + server->url() + "\n"));

  for (char number = 0; read(signals.get(), &number, 1) == 1 && number == SIGHUP;)
    service->Reload(true);
  // What has outlasted the grace period is not waited for: the next start resumes its job.
  _exit(server->WindDown() ? 0 : 4);
}

}  // namespace

void AddServeCommand(CommandSpec root) {
  const auto address = std::make_shared<std::string>("127.0.0.1:7878");
  root.Subcommand("serve", "Serve the JSON API, the mirror and MCP")
      .Option("--listen", "HOST:PORT", *address, "By default " + *address)
      .Does([address](Invocation& invocation) { return RunServer(invocation, *address); });
}

}  // namespace tidegate::cli
