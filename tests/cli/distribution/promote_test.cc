#include "cli/distribution/shipping.h"
#include "cli/run/sandbox_world.h"

namespace tidegate::test {
namespace {

/// Empty if there is no such tag.
std::string ImageTagged(const World& world, const std::string& tag) {
  return world.Ask({"image", "inspect", tag}).json["image"].Text();
}

TEST_CASE("PromotionMovesATagAndIsLogged") {
  World world;
  world.Depend({{"a"}});
  world.Build({"--tag", "prod"});
  world.Depend({{"b"}});
  const std::string image = world.Build();
  CHECK(world.Run({"image", "promote", image, "prod"}).out == "prod is now " + image + "\n");
  const Reply log = world.Ask({"audit", "log", "--last", "1"});
  const JsonView entry = log.json["entries"].Items().at(0);
  CHECK(entry["command"].Text() + " " + entry["target"].Text() == "image promote prod");
  CHECK(entry["signed_by"].Text() == world.Ask({"image", "key"}).json["id"].Text());
  CHECK(ImageTagged(world, "prod") == image);
  CHECK(world.Run({"image", "verify", "prod", "--key", KeyFileOf(world)}).status == 0);
}

TEST_CASE("PromotionRefusesWhatIsObservedDeniedAlteredOrUntrusted") {
  World world;
  world.Depend({{"a"}});
  world.SetPolicy("gate.mode", R"("observe")");
  const std::string image = world.Build();
  const auto promote = [&] { return world.Ask({"image", "promote", image, "prod"}); };
  world.SetPolicy("gate.mode", R"("enforce")");
  CHECK(OutcomeOf(promote()) == "1: " + image + " was built in observe mode");

  world.Build();
  world.SetPolicy("lists.deny", R"(["npm:a"])");
  CHECK(promote().RulesOf("a") == "denylist:deny");
  world.SetPolicy("lists.deny", "[]");

  world.SetPolicy("gate.min_release_age_days", "36500");
  CHECK(promote().status == 3);
  world.SetPolicy("gate.mode", R"("observe")");
  CHECK_CONTAINS(OutcomeOf(promote()), "only because it is set to observe");
  world.SetPolicy("gate.mode", R"("enforce")");

  world.SetPolicy("gate.min_release_age_days", "0");

  WriteFile(world.project() / "tidegate.toml", "[[check]]\nname = 'smoke'\ncommand = ['false']\n");
  world.Build();
  AlterEvidence(world, image, R"(["false"])", R"(["true"])");
  CHECK_CONTAINS(OutcomeOf(promote()), "1: the evidence of " + image + " was altered");
  world.Build();
  CHECK_CONTAINS(OutcomeOf(world.Ask({"image", "promote", image, "prod", "--isolation=gvisor"})),
                 "2: the check 'smoke': the policy demands a microVM");
  std::filesystem::remove(world.home() / "keys/signing.pem");
  CHECK_CONTAINS(OutcomeOf(promote()), "1: " + image + " is not signed by a trusted key");

  const Reply log = world.Ask({"audit", "log", "--last", "1"});
  CHECK(log.json["entries"].Items().at(0)["verdict"].Text() == "deny");
  CHECK(ImageTagged(world, "prod").empty());
}

TEST_CASE("PromotionInARegistryMovesItsTagOnlyForAnImageThatQualifies") {
  if (!OciRegistry::IsInstalled()) return;
  const OciRegistry registry;
  World world;
  world.SetPolicy("images.registry", registry.PolicyValue());
  const std::string tag = registry.name() + "/app:prod";
  world.Depend({{"a"}});
  const std::string good = world.Build();
  CHECK(world.Run({"image", "promote", good, tag}).status == 0);
  world.Depend({{"b"}});
  world.SetPolicy("gate.mode", R"("observe")");
  CHECK(world.Run({"image", "promote", world.Build(), tag}).status == 1);
  CHECK(world.Run({"image", "pull", tag}).out == good + "\n");
}

TEST_CASE("PromotionNeedsEveryDeclaredCheckToPassInTheSandbox") {
  if (!SandboxWorld::CanUse("gvisor")) return;
  SandboxWorld world("gvisor");
  WriteFile(world.project() / "tidegate.toml", R"(
[[check]]
name = "has a"
command = ["sh", "-c", "test -d node_modules/a || { echo 'a is missing'; exit 7; }"]
)");
  const auto promote = [&] {
    return world.Ask({"image", "promote", world.Build(), "prod", "--isolation=gvisor"});
  };
  world.Depend({{"b"}});
  const Reply refused = promote();
  CHECK(OutcomeOf(refused) == "1: the check 'has a' exited with status 7");
  CHECK_CONTAINS(refused.text, "a is missing");
  CHECK(ImageTagged(world, "prod").empty());
  world.Depend({{"a"}});
  CHECK(promote().json["checks"].Strings() == std::vector<std::string>{"has a"});
}

TEST_CASE("PromotionCheckThatIsMisspeltFailsTheBuild") {
  World world;
  world.Depend({{"a"}});
  for (const char* table : {"name = 'x'", "name = 'x'\ncommand = 'true'", "command = ['true']",
                            "name = 'x'\ncommand = ['true']\ntimeout = 1"}) {
    WriteFile(world.project() / "tidegate.toml", fmt::format("[[check]]\n{}\n", table));
    const Reply reply = world.Ask({"build"});
    CHECK(reply.status == 2);
    CHECK_CONTAINS(OutcomeOf(reply), "check[1].");
  }
}

}  // namespace
}  // namespace tidegate::test
