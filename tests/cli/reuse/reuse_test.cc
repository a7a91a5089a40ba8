#include <functional>
#include <random>

#include "cli/python/python_world.h"
#include "core/text.h"
#include "core/toml.h"
#include "store/store.h"
#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

bool IsReused(const World& world, std::vector<std::string> arguments = {"build"}) {
  return Contains(world.Run(std::move(arguments)).err, "Nothing has changed");
}

TEST_CASE("UnchangedBuildGivesTheSameAnswerAndMovesItsTags") {
  World world;
  world.Depend({{"a", "1.0.0", R"("deprecated": "use b")"}, {"b"}});
  const Reply first = world.Ask({"build"});
  CHECK(first.RulesOf("a") == "deprecated:warn");
  CHECK(IsReused(world, {"build", "--tag", "app"}));
  CHECK(world.Ask({"build"}).text == first.text);
  CHECK(world.Ask({"image", "inspect", "app"}).json["image"].Text() == first.json["image"].Text());
}

TEST_CASE("AnyChangeThatCouldAlterTheAnswerMeansAWholeBuild") {
  World world;
  world.Depend({{"a"}});
  WriteFile(world.scratch("deny.txt"), "npm:other\n");
  world.SetPolicy("lists.deny_files",
                  fmt::format("[{}]", TomlString(world.scratch("deny.txt").string())));
  WriteFile(world.scratch("feed.json"),
            R"({"id":"MAL-1","affected":[{"package":{"ecosystem":"npm","name":"x"}}]})");
  const std::string image = world.Build();
  const auto append = [](const Path& file) { WriteFile(file, Slurp(file) + "\n"); };

  const std::map<std::string, std::function<void()>> changes = {
      {"the lockfile", [&] { append(world.project() / "package-lock.json"); }},
      {"tidegate.lock", [&] { append(world.project() / "tidegate.lock"); }},
      {"a new file", [&] { WriteFile(world.project() / "tidegate.toml", ""); }},
      {"the policy", [&] { world.SetPolicy("gate.min_release_age_days", "4"); }},
      {"a list", [&] { append(world.scratch("deny.txt")); }},
      {"a feed", [&] { world.Run({"feeds", "import", world.scratch("feed.json")}); }},
      {"a decision",
       [&] {
         const Store store = Must(Store::Open(world.home()));
         Must(store.reviews().Decide({.key = {"npm", "x", "unfamiliar"}, .approved = true}));
       }},
      {"a listing",
       [&] {
         world.registry().Publish({"a", "2.0.0"});
         world.Run({"vet", "npm:a@2.0.0"});
       }},
      {"the layer", [&] { FlipBit(world.LayerOf(image, 1)); }},
      {"the image", [&] { world.Run({"image", "rm", image}); }},
  };
  for (const auto& [what, change] : changes) {
    INFO(what);
    REQUIRE(IsReused(world));
    change();
    CHECK_FALSE(IsReused(world));
  }
  CHECK_FALSE(IsReused(world, {"build", "--scripts=skip"}));
  CHECK(world.Run({"image", "verify", image}).status == 0);

  world.SetPolicy("network.metadata_max_age_hours", "0");
  world.Build();
  CHECK_FALSE(IsReused(world));
}

TEST_CASE("PythonProjectIsSignedAndRememberedWithAllItsFilesUntilItGainsAnNpmSide") {
  PythonWorld world;
  const std::string pins = "one==1.0 --hash=sha256:" + world.Publish({"one"});
  world.Write("pins.txt", pins);
  world.Write("requirements.txt", "-r pins.txt");
  CHECK_CONTAINS(world.Ask({"image", "attestation", world.Build()}).text, Digest::Of(pins).Hex());
  REQUIRE(IsReused(world));
  world.Write("package.json", "{}");
  CHECK_FALSE(IsReused(world));
}

TEST_CASE("AlteredOrSwappedInflatedArchiveNeverReachesAnImage") {
  World world;
  world.Depend({{"a", "1.0.0", "", {{"data", std::string(600'000, 'a')}}},
                {"b", "1.0.0", "", {{"data", std::string(600'000, 'b')}}}});
  const std::string image = world.Build();
  const std::vector<Path> inflated = Must(ListDirectory(world.home() / "archives/inflated"));
  REQUIRE(inflated.size() == 2);
  const auto rebuilt = [&] {
    world.Run({"image", "rm", image});
    world.Run({"image", "gc"});
    return world.Build();
  };
  // Each writing has a fresh nonce, so equal bytes mean that the file was used.
  const std::string kept = Slurp(inflated[0]);
  CHECK(rebuilt() == image);
  CHECK((Slurp(inflated[0]) == kept));

  WriteFile(inflated[1], kept);
  FlipBit(inflated[0]);
  CHECK(rebuilt() == image);
}

}  // namespace
}  // namespace tidegate::test
