#include "cli/python/python_world.h"
#include "core/toml.h"
#include "resolver/pypi/formats/inline_metadata.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

TEST_CASE("InlineMetadataIsFoundAsItsSpecificationSays") {
  const auto toml_of = [](std::string_view script) {
    return std::string(Trim(Must(pypi::InlineMetadata::Find(script)).toml.value_or("none")));
  };
  CHECK(toml_of("#!/usr/bin/env python\n# /// script\n# a = 1\n#\n# ///\n# b = 2\n") == "a = 1");
  CHECK(toml_of("\xEF\xBB\xBF# /// script\r\n# a = 1\r\n# ///\r\nprint('\xE9')") == "a = 1");
  CHECK(toml_of("# /// script\n# a = '''\n# ///\n# '''\n# ///") == "a = '''\n///\n'''");
  CHECK(toml_of("# /// other\n# a = 1\n# ///\n") == "none");
  CHECK(toml_of("# /// script\n# a = 1\n\n# ///\n") == "none");
  for (const std::string gap : {"", "\n"}) {
    CHECK_FALSE(
        pypi::InlineMetadata::Find("# /// script\n# ///\n" + gap + "# /// script\n# ///\n"));
  }
}

TEST_CASE("AScriptsNeedsPassTheGateAndItsFaultsAreNamed") {
  PythonWorld world;
  const auto run = [&](const std::string& block) {
    world.Write("job.py", "import sys\n# /// script\n# " + block + "\n# ///\n");
    const Reply reply = world.Ask({"run", "job.py"});
    CHECK(reply.status == 125);
    return reply;
  };
  const auto error_of = [&](const std::string& block) {
    return run(block).json["error"]["message"].Text();
  };
  world.SetPolicy("lists.deny", R"(["pypi:left"])");
  CHECK(run("dependencies = ['left']").RulesOf("left") == "denylist:deny");
  CHECK(run("dependencies = ['a @ https://files.example/a.whl']").RulesOf("a") == "source:deny");
  CHECK(world.Requests("left") == 0);
  CHECK(error_of("dependencies = left").starts_with("job.py: not valid TOML: line 3"));
  CHECK(Contains(error_of("dependancies = []"), "dependancies"));
  CHECK(Contains(error_of("dependencies = 'left'"), "dependencies"));
  CHECK(Contains(error_of("requires-python = '<3'"), "job.py"));
  CHECK(Contains(world.Run({"run", "absent.py"}).err, "absent.py"));
  CHECK(Contains(world.Run({"run", "job.py", "--input", world.scratch("") / "home"}).err,
                 "job.py is not in the input folder"));
}

TEST_CASE("AScriptRunsWithWhatItAsksForAndItsArguments") {
  if (!World::CanBootVms()) return;
  PythonWorld world(World::Runtime::kReal);
  world.Publish({"left", "1.0"});
  world.Publish({"left", "2.0"});
  world.Write("requirements.txt", "not-for-the-script\n");
  world.Write("jobs/.gitignore", "my job.py\n");
  world.Write("jobs/beside.py", "STATUS = 7\n");
  world.Write("jobs/my job.py", R"(# /// script
# requires-python = ">=3.11"
# dependencies = ["left<2"]
# ///
import sys, left, beside
print(left.VERSION, sys.argv[1:])
sys.exit(beside.STATUS)
)");
  // A script has no tidegate.lock, so it needs Debian's indexes, which only the seed has.
  const Path seed = World::Program().parent_path() / "test-seed/home";
  std::filesystem::copy(seed / "metadata", world.home() / "metadata",
                        std::filesystem::copy_options::recursive);
  REQUIRE(world.Run({"inspect", "pypi:left<2"}).status == 0);
  const JsonDocument upstreams = Must(ParseToml(Slurp(seed / "upstreams.toml")));
  for (const auto& [key, url] : upstreams["debian"].Members())
    world.SetPolicy(fmt::format("debian.{}", key), url.Dump());

  const ProcessOutput output = world.Run({"--offline", "run", "jobs/my job.py", "--timeout", "200",
                                          "--name", "a b", "--json", "--", "c"});
  INFO(output.err);
  CHECK(output.out == "1.0 ['--name', 'a b', '--json', '--', 'c']\n");
  CHECK(output.status == 7);
  CHECK_FALSE(Exists(world.project() / "jobs/tidegate.lock"));

  world.Write("plain.py", "import sys\nprint(sys.argv[1:])\n");
  CHECK(world.Run({"--offline", "run", "plain.py", "--", "--help"}).out == "['--help']\n");
}

}  // namespace
}  // namespace tidegate::test
