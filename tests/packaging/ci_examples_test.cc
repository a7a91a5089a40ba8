#include "core/text.h"
#include "support/catch.h"
#include "support/outside_data.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

Path CiExample(const char* name) {
  return World::Program().parent_path() / "tests/examples/ci" / name;
}

TEST_CASE("TheGitHubExamplePassesActionlint") {
  const Path actionlint = World::Program().parent_path() / "test-tools/bin/actionlint";
  if (!Needs(Exists(actionlint), "actionlint")) return;
  const ProcessOutput lint = RunTool("env", {actionlint, CiExample("github-actions.yml")});
  INFO(lint.out << lint.err);
  CHECK(lint.status == 0);
}

TEST_CASE("EveryCommandInTheCiExamplesParses") {
  const World world;
  for (const char* name : {"github-actions.yml", "gitlab-ci.yml"}) {
    const std::string text = Slurp(CiExample(name));
    std::size_t commands = 0;
    for (const std::string_view line : Words(text, "\n")) {
      const std::string_view command = Cut(Cut(line, " tidegate ").second, ">").first;
      if (command.empty()) continue;
      const std::vector<std::string_view> words = Words(command, " \"");
      // The folder is empty, so each stops at its input, which is after it has been parsed.
      const ProcessOutput output = world.Run({words.begin(), words.end()});
      INFO(line << "\n" << output.err);
      CHECK_FALSE(Contains(output.err, "--help`"));
      ++commands;
    }
    CHECK(commands >= 6);
  }
}

}  // namespace
}  // namespace tidegate::test
