#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "core/limits.h"
#include "core/text.h"
#include "support/catch.h"
#include "support/world.h"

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

bool Eventually(const std::function<bool()>& holds) {
  for (int tries = 0; tries < 2400 && !holds(); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return holds();
}

TEST_CASE("RunPassesStreamsAndStatusThroughAndDiscardsWrites") {
  if (!World::CanBootVms()) return;
  World world(World::Runtime::kReal);
  world.Depend({{"a", "1.0.0", "", {{"index.js", "original"}}}});
  const std::string image = world.Build();
  WriteFile(world.project() / "src/file", "input ");
  std::string binary;
  for (int i = 0; i < 1'000'000; ++i) binary += static_cast<char>(i % 251);

  const std::string script = R"(cat; echo "$PWD $GIVEN [$HOST_SECRET]" >&2; echo changed > file
    echo changed > /node_modules/a/index.js; touch /usr/bin/new 2> /dev/null || exit 42)";
  const ProcessOutput first = world.Run({"run", image, "-q", "--input", ".", "--workdir", "src",
                                         "--env", "GIVEN=yes", "--", "sh", "-c", script},
                                        binary);
  CHECK(first.status == 42);
  CHECK((first.out == binary));
  CHECK(first.err == "/app/src yes []\n");

  CHECK(Slurp(world.project() / "src/file") == "input ");
  CHECK(
      world.Run({"run", image, "--input", ".", "--", "cat", "src/file", "node_modules/a/index.js"})
          .out == "input original");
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

  const ProcessOutput output =
      world.Run({"run", image, "--input", ".", "--", "sh", "-c", "node app.js && npm --version"});
  CHECK(output.status == 0);
  CHECK(output.out.starts_with("from the image\nMODULE_NOT_FOUND\n"));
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
  const ProcessOutput slow = world.Run({"run", "empty", "--timeout", "1", "--", "sleep", "1000"});
  CHECK(slow.status == 125);
  CHECK_CONTAINS(slow.err, "did not finish within 1 s");
}

TEST_CASE("NoQemuOutlivesTidegate") {
  if (!World::CanBootVms()) return;
  const World world(World::Runtime::kReal);
  const UniqueFd input = Must(CreateMemoryFile(""));
  const UniqueFd output = Must(CreateMemoryFile(""));
  ChildProcess tidegate = Must(ChildProcess::Start(
      world.CommandFor({"run", "empty", "-q", "--", "sh", "-c", "echo up; sleep 1000"}),
      {input.get(), output.get(), STDERR_FILENO}));
  REQUIRE(Eventually([&] { return Must(FileSize(output.get())) > 0; }));
  const auto descendants = DescendantsOf(std::to_string(tidegate.pid()));
  CHECK(std::ranges::any_of(descendants,
                            [](auto& process) { return Contains(process.second, "qemu"); }));

  kill(tidegate.pid(), SIGKILL);
  tidegate.Wait();
  for (const auto& process : descendants) {
    INFO(process.second);
    CHECK(Eventually([&] { return !IsRunning(process.first); }));
  }
}

}  // namespace
}  // namespace tidegate::test
