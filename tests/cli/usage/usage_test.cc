#include <string>
#include <utility>
#include <vector>

#include "core/text.h"
#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

TEST_CASE("AMistakeOnTheCommandLineIsNamedWithWhatWasMeant") {
  const World world;
  const std::vector<std::pair<std::vector<std::string>, std::string>> mistakes = {
      {{"buidl", "x"}, "unknown command 'buidl'\n  next: did you mean build?"},
      {{"image", "qzx"}, "unknown command 'qzx'\n  next: see `tidegate image --help`"},
      {{"build", "--froze"}, "unknown option '--froze'\n  next: did you mean --frozen?"},
      {{"vet", "--token=secret"}, "unknown option '--token'\n"},
      {{"run", "app", "node", "x.js"}, "'node'\n  next: write `tidegate run IMAGE -- COMMAND...`"},
      {{"image", "push", "app"}, "write `tidegate image push IMAGE REFERENCE`"},
      {{"build", "--tag"}, "--tag takes one value"},
      {{"vet", "--format", "xml"}, "'xml' is not one of text, json, sarif"},
      {{"audit", "log", "--last", "0"}, "'0' is not a whole number from 1 to"},
      {{"vet", "./absent"}, "'./absent' does not exist\n  next: name a project's folder, its"},
      {{"vet", "pip:requests"}, "write it like npm:express@^4, pypi:pandas>=2 or deb:ffmpeg"},
      {{"vet", "@corp/tool"}, "write npm:@corp/tool"}};
  for (const auto& [arguments, complaint] : mistakes) {
    const ProcessOutput output = world.Run(arguments);
    CHECK(output.status == (arguments.front() == "run" ? 125 : 2));
    CHECK_CONTAINS(output.err, complaint);
  }
}

TEST_CASE("AnOptionWithAnEmptyValueDrawsAWarning") {
  const World world;
  const ProcessOutput output = world.Run({"token", "create", "agent", "--expires", ""});
  CHECK(output.status == 0);
  CHECK_CONTAINS(output.err, "--expires is empty");
}

TEST_CASE("EmptyValueThatWouldSkipACheckIsRefused") {
  const World world;
  const std::vector<std::vector<std::string>> commands = {
      {"vet", "--names-only", "npm:express", "--policy", ""},
      {"vet", "--names-only", "npm:express", "--server", ""},
      {"vet", "--names-only", "npm:express", "--home", ""},
      {"audit", "verify", "--includes", ""}};
  for (const std::vector<std::string>& arguments : commands) {
    const ProcessOutput output = world.Run(arguments);
    CHECK(output.status == 2);
    CHECK_CONTAINS(output.err, arguments[arguments.size() - 2] + ": the value is empty");
  }
}

TEST_CASE("ANumberIsNeverOctal") {
  const char* ten = GENERATE("010", "+10", "0xa");
  const Reply config = World().Ask({"hook", "claude", "--print-config", "--deadline", ten});
  CHECK_CONTAINS(config.text, "--deadline 10 ");
}

TEST_CASE("HelpIsThatOfTheInnermostCommand") {
  const World world;
  CHECK_CONTAINS(world.Run({"--help"}).out, "\n  doctor  ");
  CHECK_CONTAINS(world.Run({"image", "mount", "-h"}).out,
                 "Usage: tidegate image mount [OPTIONS] IMAGE DIR\n");
  const ProcessOutput run = world.Run({"run", "--help"});
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.out, "IMAGE -- COMMAND...\n");
  CHECK_CONTAINS(run.out, "--isolation microvm|gvisor\n");
}

TEST_CASE("DoctorAndPolicyCheckSayWhereThePolicyGoes") {
  const World world;
  const Path home = world.scratch("new home");
  CHECK_CONTAINS(world.Run({"policy", "check", "--home", home}).out,
                 (home / "policy.toml").string() + " does not exist, so the defaults apply");
  const std::string doctor = world.Run({"doctor"}).out;
  CHECK_CONTAINS(doctor, (world.home() / "policy.toml").string() + "\n");
  CHECK_CONTAINS(doctor, "PyPI index");
}

TEST_CASE("ThePrintedHookKeepsAHomeThatTheEnvironmentNamed") {
  const World world;
  CHECK_CONTAINS(world.Run({"hook", "cursor", "--print-config"}).out, world.home().string());
}

TEST_CASE("ManyFailuresOfOneCauseAreShownBriefly") {
  const World world;
  const std::string text =
      world.Run({"vet", "--offline", "npm:a", "npm:b", "npm:c", "npm:d", "npm:e"}).out;
  CHECK(Split(text, "could-not-check").size() - 1 == 3);
  CHECK_CONTAINS(text, "error in 2 more");
}

TEST_CASE("AVetThatStoppedShortDoesNotEndOnWhatItAllowed") {
  World world;
  world.Depend({{"a"}});
  WriteFile(world.project() / "package.json", R"({"dependencies": {"a": "1.0.0", "b": "1"}})");
  const ProcessOutput vet = world.Run({"vet"});
  CHECK(vet.status == 2);
  CHECK_CONTAINS(vet.out + vet.err, "out of date");
  CHECK_FALSE(Contains(vet.out, "allow"));
}

TEST_CASE("ARevokedApprovalDoesNotReadAsOneInForce") {
  World world;
  world.EnforceNameRules();
  world.Run({"vet", "--names-only", "npm:qzx-tool"});
  CHECK_CONTAINS(world.Run({"review"}).err, "review approve|reject ID --reason");
  CHECK_CONTAINS(
      world.Run({"review", "approve", "npm:qzx-tool", "--reason", "read it", "--expires", "1d"})
          .out,
      " until ");
  world.Run({"review", "revoke", "npm:qzx-tool"});
  CHECK_CONTAINS(world.Run({"review", "decisions"}).out, "no longer in force");
  CHECK_CONTAINS(world.Run({"audit", "log"}).out, "npm:qzx-tool unfamiliar: no longer approved");
}

}  // namespace
}  // namespace tidegate::test
