// Process 1 of a microVM: it takes one task from the host, runs it, and reports back.

#include <sys/reboot.h>
#include <termios.h>

#include <cstdio>

#include "sandbox/guest/boot.h"
#include "sandbox/guest/change_report.h"
#include "sandbox/guest/root_filesystem.h"
#include "sandbox/guest/step_runner.h"
#include "sandbox/guest/system.h"

namespace tidegate::guest {
namespace {

wire::Task ReceiveTask(HostPort& host) {
  const wire::Frame frame = host.Receive();
  std::optional<wire::Task> task = wire::DecodeTask(frame.payload);
  if (frame.message != wire::Message::kTask || !task) throw std::runtime_error("got no valid task");
  return *std::move(task);
}

wire::Finished RunTask(HostPort& host, const wire::Task& task) {
  SeedRandomness(task.entropy);
  SetClock(task.unix_time_ns);
  const MemoryGroup group(task.memory_bytes);
  // Files count as memory. With half, too many of them give "no space" rather than a kill.
  EnterRootFilesystem(task.layer_count, task.memory_bytes / 2);
  if (!IsFolder(task.workdir)) {
    throw Refusal("the working directory " + task.workdir + " is not a folder in the sandbox");
  }

  const bool watching = !task.watched_folder.empty();
  const auto list_watched = [&] { return ListFolder(task.watched_folder, task.unwatched); };
  const FolderListing before = watching ? list_watched() : FolderListing();
  StepRunner runner(host, group, task.workdir);
  for (const wire::Step& step : task.steps) {
    const int status = runner.Run(step);
    if (group.RanOut()) return {.out_of_memory = 1};
    if (status != 0) return {.exit_status = static_cast<std::uint8_t>(status)};
  }
  if (watching) ReportChanges(host, task.watched_folder, before, list_watched());
  return {};
}

void Serve() {
  PrepareMachine();
  HostPort host = HostPort::Connect();
  host.Send(wire::Message::kReady);
  const wire::Task task = ReceiveTask(host);
  try {
    host.Send(wire::Message::kFinished, wire::BytesOf(RunTask(host, task)));
  } catch (const Refusal& refusal) {
    host.Send(wire::Message::kRefused, refusal.what());
  } catch (const std::exception& error) {
    host.Send(wire::Message::kFailed, error.what());
  }
  // The host ends the VM. Stopping it from here could lose frames that QEMU has yet to pass on.
  while (true) host.Receive();
}

}  // namespace
}  // namespace tidegate::guest

int main() {
  try {
    tidegate::guest::Serve();
  } catch (const std::exception& error) {
    // To the console, which the host quotes.
    dprintf(STDERR_FILENO, "init: %s\n", error.what());
    tcdrain(STDERR_FILENO);
  }
  // Just exiting would bury that line under a kernel panic.
  return reboot(RB_AUTOBOOT);
}
