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

std::string Expect(HostPort& host, wire::Message message) {
  wire::Frame frame = host.Receive();
  if (frame.message != message) throw std::runtime_error("got a message out of turn");
  return std::move(frame.payload);
}

bool Succeeded(const wire::Finished& finished) {
  return finished.ending == wire::Ending::kExited && finished.exit_status == 0;
}

wire::Finished RunTask(HostPort& host, TaskGroup& group, RootFilesystem& root,
                       const wire::Task& task) {
  group.Limit(task.limits);
  UniqueFd served_disk;
  if (!task.observation.served.empty()) served_disk = root.OpenDisk(wire::kServedDisk);
  root.Enter(task.layer_count, task.limits.scratch_bytes);
  if (!IsFolder(task.workdir)) {
    throw Refusal("the working directory " + task.workdir + " is not a folder in the sandbox");
  }
  std::optional<Watcher> watcher;
  if (task.is_observed) watcher.emplace(host, task, root, served_disk.get());

  const bool has_scope = !task.scope.folder.empty();
  const FolderStamps before = has_scope ? ListFolder(task.scope) : FolderStamps();
  StepRunner runner(host, task, group, root, watcher ? &*watcher : nullptr);
  wire::Finished finished;
  for (const wire::Step& step : task.steps) {
    finished = runner.Run(step);
    if (!Succeeded(finished)) break;
  }
  if (watcher) watcher->Finish(group.Usage());
  if (!has_scope || !(Succeeded(finished) || task.always_reports_changes)) return finished;
  try {
    ReportChanges(host, task.scope.folder, before, ListFolder(task.scope));
    finished.has_changes = 1;
  } catch (const std::exception&) {
    // How a task failed says more than that its changes cannot be told.
    if (Succeeded(finished)) throw;
  }
  return finished;
}

void Serve() {
  PrepareMachine();
  TaskGroup group;
  RootFilesystem root;
  HostPort host = HostPort::Connect();
  // A snapshot is taken here, so what comes before costs a task nothing.
  host.Send(wire::Message::kReady);
  Wake(Expect(host, wire::Message::kWake));
  host.Send(wire::Message::kReady);
  const wire::Task task = wire::DecodeTask(Expect(host, wire::Message::kTask)).value();
  try {
    host.Send(wire::Message::kFinished, wire::BytesOf(RunTask(host, group, root, task)));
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
