#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

TEST_CASE("PackageThatIsOptionalAndAlsoRequiredMustHaveItsDependencies") {
  World world;
  world.registry().Publish({"a", "1.0.0", R"("optionalDependencies": {"broken": "1"})"});
  world.registry().Publish({"b", "1.0.0", R"("dependencies": {"broken": "1"})"});
  world.registry().Publish({"broken", "1.0.0", R"("dependencies": {"gone": "1"})"});
  CHECK(world.Ask({"vet", "npm:a"}).status == 0);
  CHECK_CONTAINS(world.Ask({"vet", "npm:a", "npm:b"}).RulesOf("gone"), "not-found:deny");
}

TEST_CASE("VetOfASpecSaysThatItDidNotReadAShrinkwrap") {
  World world;
  world.registry().Publish({"a", "1.0.0", R"("_hasShrinkwrap": true)"});
  CHECK_CONTAINS(world.Ask({"vet", "npm:a"}).text, "a@1.0.0 pins its dependencies inside");
}

}  // namespace
}  // namespace tidegate::test
