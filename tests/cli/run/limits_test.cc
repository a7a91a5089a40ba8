#include "cli/run/sandbox_world.h"

namespace tidegate::test {
namespace {

/// Runs `script` under one lowered limit, which must end it.
ProcessOutput Trip(const SandboxWorld& world, const std::string& flag, const std::string& value,
                   const std::string& script, std::string_view message, std::string_view ending) {
  const ProcessOutput output = world.Shell({"empty", flag, value}, script);
  CHECK(output.status == 125);
  CHECK_CONTAINS(output.err, message);
  CHECK_CONTAINS(output.err, "raise " + flag);
  CHECK(world.Evidence()["result"]["ending"].Text() == ending);
  return output;
}

constexpr const char* kManySleepers = "exec sh -c 'for i in $(seq 100); do sleep 1000 & done'";

TEST_EACH_ISOLATION(RunStopsAtItsWallTime) {
  Trip(world, "--timeout", "1", "sleep 1000", "did not finish within 1 s", "timeout");
}

TEST_EACH_ISOLATION(RunStopsAtItsCpuTime) {
  Trip(world, "--cpu-time", "1", "(while :; do :; done) & wait", "its 1 s of CPU time", "cpu-time");
}

TEST_EACH_ISOLATION(RunStopsAtItsMemory) {
  Trip(world, "--memory", "256",
       "head -c 100M /dev/zero > f; dd if=/dev/zero of=/dev/null bs=200M count=1000",
       "its 256 MiB of memory", "memory");
}

TEST_EACH_ISOLATION(RunStopsAtItsScratchSpace) {
  Trip(world, "--scratch", "4", "head -c 3M /dev/zero > a; head -c 3M /dev/zero > /tmp/b",
       "its 4 MiB of scratch space", "scratch");
}

TEST_EACH_ISOLATION(RunStopsAtItsOutput) {
  const ProcessOutput output =
      Trip(world, "--max-output", "1", "yes", "printed more than 1 MiB", "output");
  CHECK(output.out.size() <= 1 << 20);
}

TEST_CASE("RunStopsAtItsProcessesInAMicroVm") {
  if (!SandboxWorld::CanUse("microvm")) return;
  Trip(SandboxWorld("microvm"), "--processes", "10", kManySleepers, "more than 10 processes",
       "processes");
}

TEST_CASE("GvisorFailsAForkPastTheLimit") {
  if (!SandboxWorld::CanUse("gvisor")) return;
  const ProcessOutput output =
      SandboxWorld("gvisor").Shell({"empty", "--processes", "10"}, kManySleepers);
  CHECK(output.status != 0);
  CHECK_CONTAINS(output.err, "fork");
}

}  // namespace
}  // namespace tidegate::test
