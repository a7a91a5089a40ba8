#include "core/text.h"
#include "sandbox/vm_rig.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

using Ending = TaskOutcome::Ending;

/// Runs a script that would go on for ever, and checks that what it wrote first still comes back.
Ran RunToLimit(const std::string& script, TaskLimits limits) {
  const VmRig rig;
  Task task = rig.Shell("echo > kept; " + script + "\nsleep 1000");
  if (limits.timeout_seconds == 0) limits.timeout_seconds = task.limits.timeout_seconds;
  task.limits = limits;
  task.always_reports_changes = true;
  Ran ran = rig.Run(task);
  CHECK(ran.outcome.exit_status == 137);
  CHECK(ran.outcome.has_changes);
  // On a busy machine, a short time can be up before the shell has started.
  if (ran.outcome.ending != Ending::kTimedOut && ran.outcome.ending != Ending::kOutOfCpu) {
    CHECK(ran.changed == "kept");
  }
  return ran;
}

TEST_CASE("TheTimeLimitEndsATask") {
  if (!World::CanBootVms()) return;
  CHECK(RunToLimit("", {.timeout_seconds = 1}).outcome.ending == Ending::kTimedOut);
}

TEST_CASE("TheMemoryLimitEndsATask") {
  if (!World::CanBootVms()) return;
  CHECK(RunToLimit("tail /dev/zero", {.memory_mib = 32}).outcome.ending == Ending::kOutOfMemory);
}

TEST_CASE("TheCpuLimitEndsATask") {
  if (!World::CanBootVms()) return;
  CHECK(RunToLimit("while :; do :; done", {.cpu_seconds = 1}).outcome.ending == Ending::kOutOfCpu);
}

TEST_CASE("TheProcessLimitEndsATaskThatWouldCarryOn") {
  if (!World::CanBootVms()) return;
  const Ran ran = RunToLimit("(while :; do sleep 1000 & done)", {.processes = 8});
  CHECK(ran.outcome.ending == Ending::kTooManyProcesses);
}

TEST_CASE("AFullScratchSpaceEndsATaskThatWouldCarryOn") {
  if (!World::CanBootVms()) return;
  const Ran ran = RunToLimit("cat /dev/zero > /dev/shm/filler", {.scratch_mib = 4});
  CHECK(ran.outcome.ending == Ending::kOutOfScratch);
}

TEST_CASE("TheOutputLimitEndsATaskAndCountsBothStreams") {
  if (!World::CanBootVms()) return;
  const Ran ran = RunToLimit("echo error >&2; sleep 1; yes", {.output_bytes = 1000});
  CHECK(ran.outcome.ending == Ending::kTooMuchOutput);
  CHECK(ran.err == "error\n");
  CHECK(ran.out.size() == 994);
}

TEST_CASE("ATaskWithinItsLimitsHasALoopbackAndReportsOnlyTheNamedPaths") {
  if (!World::CanBootVms()) return;
  const VmRig rig;
  Task task = rig.Shell(R"sh(mkdir -p out/keep/private out/drop; ln -s /etc linked
    touch out/keep/a out/keep/private/b out/drop/c top; rm index.js; ls /sys/class/net
    python3 -c 'import socket
server = socket.create_server(("localhost", 0))
socket.create_connection(server.getsockname()).send(b"hi")
print(server.accept()[0].recv(2).decode())')sh");
  task.limits = {.cpu_seconds = 100, .processes = 8, .scratch_mib = 4, .output_bytes = 6};
  task.only_paths = {"out/keep", "index.js", "linked/hosts"};
  task.unwatched = {"out/keep/private"};
  const Ran ran = rig.Run(task);
  CHECK(ran.outcome.ending == Ending::kExited);
  CHECK(ran.out + ran.err == "lo\nhi\n");
  CHECK(ran.changed == "index.js out out/keep out/keep/a");
  CHECK_FALSE(ran.outcome.behaviour);
}

TEST_CASE("AFailedStepReportsChangesOnlyIfAskedTo") {
  if (!World::CanBootVms()) return;
  const VmRig rig;
  Task task = rig.Shell("touch made; exit 3");
  task.steps.push_back(task.steps.front());
  CHECK_FALSE(rig.Run(task).outcome.has_changes);
  task.always_reports_changes = true;
  const Ran ran = rig.Run(task);
  CHECK(ran.outcome.exit_status == 3);
  CHECK(ran.outcome.step == 0);
  CHECK(ran.changed == "made");
}

TEST_CASE("ATerminalTakesInputAndFollowsResizes") {
  if (!World::CanBootVms()) return;
  const VmRig rig;
  Task task = rig.Shell(R"sh(read -r line; cat; echo "got $line" > /dev/tty; stty size >&2
    until [ "$(stty size)" = "50 132" ]; do sleep 0.1; done)sh");
  const UniqueFd input = Must(CreateMemoryFile("typed\n"));
  std::string screen;
  task.stdin_fd = input.get();
  task.on_stdout = [&](std::string_view piece) {
    screen += piece;
    return Ok{};
  };
  task.terminal = [&] {
    return Contains(screen, "24 80") ? TerminalSize{50, 132} : TerminalSize{24, 80};
  };
  CHECK(rig.Run(task).outcome.exit_status == 0);
  CHECK(screen == "typed\r\ngot typed\r\n24 80\r\n");
}

}  // namespace
}  // namespace tidegate::test
