#include "cli/run/sandbox_world.h"

namespace tidegate::test {
namespace {

TEST_CASE("RunRefusesABadContractBeforeAnyWorkAndSaysSoInItsEvidence") {
  const World world;
  const auto refusal = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"run", "absent", "--evidence", "e.json"});
    arguments.insert(arguments.end(), {"--", "true"});
    const ProcessOutput output = world.Run(arguments);
    CHECK(output.status == 125);
    const JsonDocument evidence = Must(JsonDocument::Parse(Slurp(world.project() / "e.json")));
    CHECK(evidence["result"]["ending"].Text() == "failed");
    CHECK_CONTAINS(output.err, evidence["result"]["report"]["error"]["message"].Text());
    return output.err;
  };
  CHECK_CONTAINS(refusal({"--output", "out"}), "`--export .` for all");
  CHECK_CONTAINS(refusal({"--export", "dist"}), "add --output DIR");
  CHECK_CONTAINS(refusal({"--output", "out", "--export", "../etc"}), "not a plain path");
  CHECK_CONTAINS(refusal({"--output", "out", "--export", "/application"}), "outside /app");
  CHECK_CONTAINS(refusal({"--output", "out", "--export", "a/.git/hooks"}), ".git folder");
  CHECK_CONTAINS(refusal({"--patch", "no/such/file"}), "a folder that exists");
  CHECK_CONTAINS(refusal({"--workspace", "../up"}), "not a valid name");
  CHECK_CONTAINS(refusal({"--scratch", "512", "--memory", "512"}), "raise --memory");
  CHECK_CONTAINS(refusal({"--env", "HOME"}), "is not NAME=value");
  CHECK_CONTAINS(refusal({"--isolation", "gvisor"}), "the policy demands a microVM");
  CHECK_CONTAINS(refusal({"--policy", "no-such.toml"}), "no-such.toml");
  CHECK_CONTAINS(refusal({"--timeout", "0"}), "no image 'absent'");
}

TEST_CASE("ATagOutranksAFolderOfItsNameUnlessThatIsSpelledAsAPath") {
  World world;
  world.Depend({{"a"}});
  const std::string image = world.Build({"--tag", "app"});
  WriteFile(world.project() / "app/package.json", "not JSON");
  world.SetPolicy("lists.deny", R"(["npm:a"])");

  CHECK(world.Run({"run", "app", "--evidence", "e.json", "--", "true"}).status == 125);
  const JsonDocument evidence = Must(JsonDocument::Parse(Slurp(world.project() / "e.json")));
  CHECK(evidence["image"].Text() == image);
  CHECK(evidence["result"]["ending"].Text() == "refused");
  CHECK_CONTAINS(world.Run({"run", "./app", "--", "true"}).err, "package.json");
  CHECK(world.Ask({"run", ".", "--", "true"}).RulesOf("a") == "denylist:deny");
}

}  // namespace
}  // namespace tidegate::test
