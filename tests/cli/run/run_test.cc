#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "cli/run/sandbox_world.h"
#include "core/limits.h"

namespace tidegate::test {
namespace {

/// All processes below `pid`, by number, with their names.
std::map<std::string, std::string> DescendantsOf(const std::string& pid) {
  std::map<std::string, std::string> found;
  for (const Path& task : Must(ListDirectory("/proc/" + pid + "/task"))) {
    const std::string children = Slurp(task / "children");
    for (const std::string_view child : Words(children)) {
      found.emplace(child, Slurp(fmt::format("/proc/{}/comm", child)));
      found.merge(DescendantsOf(std::string(child)));
    }
  }
  return found;
}

bool IsRunning(const std::string& pid) {
  const Result<std::string> status = ReadFile("/proc/" + pid + "/stat", limits::kMiB);
  return status && !Contains(*status, ") Z ");
}

TEST_EACH_ISOLATION(RunPassesStreamsAndStatusThroughAndDiscardsWrites) {
  world.Depend({{"a", "1.0.0", "", {{"index.js", "original"}}}});
  const std::string image = world.Build();
  WriteFile(world.project() / "src/file", "input ");
  std::string binary;
  for (int i = 0; i < 1'000'000; ++i) binary += static_cast<char>(i % 251);

  const std::string script = R"(cat; echo "$PWD $GIVEN [$HOST_SECRET]" >&2; echo changed > file
    echo changed > /node_modules/a/index.js; touch /usr/bin/new 2> /dev/null || exit 42)";
  const ProcessOutput first = world.Shell(
      {image, "-q", "--input", ".", "--workdir", "src", "--env", "GIVEN=yes"}, script, binary);
  CHECK(first.status == 42);
  CHECK((first.out == binary));
  CHECK(first.err == "/app/src yes []\n");

  CHECK(Slurp(world.project() / "src/file") == "input ");
  CHECK(world.Shell({image, "--input", "."}, "cat src/file node_modules/a/index.js").out ==
        "input original");
}

TEST_CASE("NodeUnderRunSeesTheImagesPackagesAndNoOthers") {
  if (!World::CanBootVms()) return;
  World world(World::Runtime::kReal);
  world.Depend({{"a", "1.0.0", "", {{"index.js", "module.exports = 'from the image'"}}}});
  const std::string image = world.Build();
  WriteFile(world.project() / "node_modules/a/index.js", "module.exports = 'from the host'");
  WriteFile(world.project() / "app.js", R"(console.log(require("a"));
    try { require("semver"); } catch (error) { console.log(error.code); })");
  world.Depend({{"b"}});

  const ProcessOutput output = world.Run({"run", image, "--input", ".", "--", "node", "app.js"});
  CHECK(output.status == 0);
  CHECK(output.out == "from the image\nMODULE_NOT_FOUND\n");
  CHECK_CONTAINS(output.err, "is not the one that this image was built from");
}

TEST_CASE("RunTellsItsOwnFailuresFromTheCommands") {
  if (!World::CanBootVms()) return;
  const World world(World::Runtime::kReal);
  CHECK(world.Run({"run", "no-such-image", "--", "true"}).status == 125);
  CHECK(world.Run({"run", "empty"}).status == 125);
  CHECK(world.Run({"run", "empty", "--no-such-flag", "--", "true"}).status == 125);
  CHECK(world.Run({"run", "empty", "--input", "nowhere", "--", "true"}).status == 125);
  CHECK(world.Run({"run", "empty", "--", "no-such-command"}).status == 127);
}

TEST_EACH_ISOLATION(AKilledRunLeavesNothingRunningMountedOrLocked) {
  CHECK(world.Shell({"empty", "--workspace", "w"}, "echo before > kept").status == 0);
  const UniqueFd input = Must(CreateMemoryFile(""));
  const UniqueFd output = Must(CreateMemoryFile(""));
  ChildProcess tidegate = Must(ChildProcess::Start(
      world.CommandFor(world.ShellArguments({"empty", "-q", "--workspace", "w"},
                                            "echo after > kept; echo up; sleep 1000")),
      {input.get(), output.get(), STDERR_FILENO}));
  REQUIRE(Eventually([&] { return Must(FileSize(output.get())) > 0; }));
  const auto descendants = DescendantsOf(std::to_string(tidegate.pid()));
  CHECK(std::ranges::any_of(descendants, [](auto& process) {
    return Contains(process.second, "qemu") || Contains(process.second, "runsc");
  }));
  CHECK_CONTAINS(world.Run({"run", "empty", "--workspace", "w", "--", "true"}).err, "is in use");
  CHECK_CONTAINS(world.Run({"workspace", "rm", "w"}).err, "is in use");

  kill(tidegate.pid(), SIGKILL);
  tidegate.Wait();
  for (const auto& process : descendants) {
    INFO(process.second);
    CHECK(Eventually([&] { return !IsRunning(process.first); }));
  }
  CHECK_FALSE(Contains(Slurp("/proc/self/mounts"), world.home().string()));
  CHECK(world.Evidence()["result"]["ending"].Text() == "interrupted");
  CHECK(world.Evidence()["image"].Text().starts_with("sha256:"));
  CHECK(world.Shell({"empty", "--workspace", "w"}, "cat kept").out == "before\n");
}

TEST_CASE("QemuHasNoPrivilegeAndRunsUnderTheWardensFiltersAndItsOwn") {
  if (!SandboxWorld::CanUse("microvm")) return;
  const SandboxWorld world("microvm");
  const UniqueFd input = Must(CreateMemoryFile(""));
  const UniqueFd output = Must(CreateMemoryFile(""));
  const ChildProcess tidegate = Must(ChildProcess::Start(
      world.CommandFor(world.ShellArguments({"empty", "-q"}, "echo up; sleep 1000")),
      {input.get(), output.get(), STDERR_FILENO}));
  REQUIRE(Eventually([&] { return Must(FileSize(output.get())) > 0; }));
  const auto descendants = DescendantsOf(std::to_string(tidegate.pid()));
  const auto qemu = std::ranges::find_if(
      descendants, [](const auto& process) { return Contains(process.second, "qemu"); });
  REQUIRE(qemu != descendants.end());

  const auto field = [](const std::string& pid, const std::string& name) {
    const std::string status = Slurp("/proc/" + pid + "/status");
    return ParseUnsigned(Cut(Cut(status, name + ":\t").second, "\n").first, 16).value();
  };
  CHECK(field(qemu->first, "CapPrm") == 0);
  CHECK(field(qemu->first, "NoNewPrivs") == 1);
  // One of the warden's shuts the ways out, and the other lends the snapshot.
  CHECK(field(qemu->first, "Seccomp_filters") == field("self", "Seccomp_filters") + 3);
}

TEST_EACH_ISOLATION(TheCollectorTakesNothingFromARunningSandbox) {
  world.Depend({{"a", "1.0.0", "", {{"late", std::string(100'000, 'x')}}}});
  const std::string image = world.Build();
  const Path layer = world.LayerOf(image, 1);
  std::array<int, 2> ends{};
  REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
  const UniqueFd input(ends[0]);
  UniqueFd go_on(ends[1]);
  const Path output_file = world.scratch("output");
  const UniqueFd output(open(output_file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  ChildProcess tidegate = Must(ChildProcess::Start(
      world.CommandFor(world.ShellArguments(
          {image, "-q"},
          "echo up; cat; tr -d x < /node_modules/a/late; wc -c < /node_modules/a/late")),
      {input.get(), output.get(), STDERR_FILENO}));
  REQUIRE(Eventually([&] { return Must(FileSize(output.get())) > 0; }));

  CHECK(world.Run({"image", "rm", image}).status == 0);
  CHECK(world.Run({"image", "gc", "--all"}).status == 0);
  CHECK_FALSE(Exists(layer));
  go_on.Close();
  CHECK(tidegate.Wait() == 0);
  CHECK(Slurp(output_file) == "up\n100000\n");
}

TEST_CASE("GvisorGivesTheMicroVmsUserAndOnlyItsOwnLoopback") {
  if (!SandboxWorld::CanUse("gvisor")) return;
  const SandboxWorld world("gvisor");
  const ProcessOutput output = world.Shell({"empty", "-q"}, R"sh(
    id -u; grep CapEff /proc/self/status; touch ~/a /tmp/a /dev/shm/a && ls /tmp/a > /dev/stdout
    node -e 'const net = require("net"); console.log(Object.keys(os.networkInterfaces()).join());
      const server = net.createServer(peer => peer.end("hello\n")).listen(0, "127.0.0.1", () =>
        net.connect(server.address().port, "127.0.0.1").on("end", () => server.close())
           .pipe(process.stdout));'
    kill -9 $$)sh");
  CHECK(output.out == "1000\nCapEff:\t0000000000000000\n/tmp/a\nlo\nhello\n");
  CHECK(output.err.empty());
  CHECK(output.status == 137);
  const JsonDocument evidence = world.Evidence();
  CHECK(evidence["contract"]["isolation"].Text() == "gvisor");
  CHECK_CONTAINS(evidence["contract"]["caveats"].Dump(), "limit on processes");
  CHECK(world.Run({"run", "empty", "--isolation=gvisor", "--", "no-such-command"}).status == 127);
  CHECK(world.Shell({"empty", "--workdir", "nowhere"}, "true").status == 125);
}

}  // namespace
}  // namespace tidegate::test
