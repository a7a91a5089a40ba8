#include "cli/run/sandbox_world.h"
#include "support/pypi_index.h"

namespace tidegate::test {
namespace {

TEST_CASE("TestRunnersComeFromTheImageAndNotFromTheCheckout") {
  if (!SandboxWorld::CanUse("microvm")) return;
  SandboxWorld world("microvm");
  world.registry().Publish({"runner",
                            "1.0.0",
                            R"("bin": {"runner": "cli.sh"})",
                            {{"cli.sh", "#!/bin/sh\necho runner of the image"}}});
  PypiIndex index(world.registry().server());
  index.Upload({.name = "pytest",
                .files = {{"pytest.py", "def main(): print('pytest of the image')"}},
                .entry_points = "[console_scripts]\npytest = pytest:main\n"});
  const auto write = [&](const Path& name, std::string_view text) {
    WriteFile(world.project() / name, text);
    std::filesystem::permissions(world.project() / name, std::filesystem::perms::owner_all);
  };
  write("package.json", R"({"scripts": {"test": "runner"}, "devDependencies": {"runner": "*"}})");
  write("requirements.txt", "pytest\n");
  write("node_modules/.bin/runner", "#!/bin/sh\nexit 1");
  write(".venv/bin/pytest", "#!/bin/sh\nexit 1");
  write(".venv/pyvenv.cfg", "home = /usr/bin\n");

  const ProcessOutput output = world.Shell({"."}, "npm test --silent && pytest && ! test -e .venv");
  INFO(output.err);
  CHECK(output.status == 0);
  CHECK(output.out == "runner of the image\npytest of the image\n");
}

}  // namespace
}  // namespace tidegate::test
