#include "cli/distribution/shipping.h"
#include "cli/python/python_world.h"
#include "cli/retention/budget_world.h"

namespace tidegate::test {
namespace {

void EvictAll(World& world, const std::string& image) {
  WriteFile(world.home() / "workspaces/large/changes", std::string(kBulkBytes, 'x'));
  LetDaysPass(world);
  Squeeze(world);
  REQUIRE(StandingOf(world, image) == "evicted");
}

TEST_CASE("AnEvictedImageIsBuiltAgainWithItsDigestAndEvidenceWhenAskedFor") {
  PythonWorld world;
  world.Publish({"wheel-one", "1.0"});
  std::vector<std::string> arguments;
  SECTION("a locked project") {
    world.Depend({{"a"}, {"b"}});
  }
  SECTION("requirements") {
    world.Write("requirements.txt", "wheel-one\n");
  }
  SECTION("specs") {
    world.registry().Publish({"a"});
    arguments = {"npm:a", "pypi:wheel-one"};
  }
  const std::string image = world.Build(arguments);
  const std::string attestation = world.Run({"image", "attestation", image}).out;
  const Path layer = world.LayerOf(image, 1);
  std::filesystem::remove_all(world.project());
  std::filesystem::create_directory(world.project());
  world.registry().Publish({"a", "1.1.0"});
  world.Publish({"wheel-one", "1.1"});
  EvictAll(world, image);
  REQUIRE_FALSE(Exists(layer));
  REQUIRE(world.Run({"image", "gc", "--all"}).status == 0);

  const ProcessOutput verified = world.Run({"image", "verify", image});
  CHECK_CONTAINS(verified.err, "was evicted; building it again");
  CHECK(verified.status == 0);
  CHECK(Exists(layer));
  CHECK(StandingOf(world, image) == "recently used");
  CHECK(world.Run({"image", "attestation", image}).out == attestation);
}

TEST_CASE("ARuntimeGoesWithItsLastImageOnlyIfItsPackagesAreKept") {
  World world;
  const std::string image = BuildBulky(world, "a");
  const Path runtime = world.LayerOf(image, 0);
  const bool has_packages = GENERATE(true, false);
  if (!has_packages) std::filesystem::remove_all(world.home() / "archives/sha256");
  EvictAll(world, image);
  CHECK(world.Run({"image", "gc"}).status == 0);
  CHECK(Exists(runtime) != has_packages);
  CHECK(world.Run({"image", "verify", image}).status == 0);
}

TEST_CASE("BuildingItsProjectMakesAnEvictedImageWhole") {
  World world;
  const std::string image = BuildBulky(world, "a");
  EvictAll(world, image);
  CHECK(world.Build() == image);
  CHECK(StandingOf(world, image) == "recently used");
  CHECK(world.Run({"image", "gc"}).status == 0);
  CHECK(Exists(world.LayerOf(image, 1)));
}

TEST_CASE("AnEvictedImageIsStillNamedForABadReleaseAndTheGateKeepsItFromComingBack") {
  World world;
  const std::string image = BuildBulky(world, "a");
  EvictAll(world, image);
  CHECK(world.Run({"audit"}).status == 0);
  CHECK(world.Run({"backup", world.scratch("backup")}).status == 0);
  CHECK(world.Run({"sbom", image}).status == 0);

  world.SetPolicy("lists.deny", R"(["npm:a@1"])");
  CHECK_CONTAINS(world.Run({"audit"}).out, image + " (evicted)");
  const Reply found = world.Ask({"image", "find", "npm:a"});
  CHECK(found.json["images"].Items().at(0)["image"].Text() == image);
  CHECK(found.json["images"].Items().at(0)["evicted"].IsTrue());
  const Reply refused = world.Ask({"image", "verify", image});
  CHECK(refused.status == 1);
  CHECK(refused.RulesOf("a") == "denylist:deny");
  CHECK(StandingOf(world, image) == "evicted");

  CHECK(world.Run({"image", "rm", image}).status == 0);
  CHECK(StandingOf(world, image) == "unknown");
}

TEST_CASE("WhatCannotBeBuiltAgainGoesOnlyIfThePolicySaysSo") {
  if (!OciRegistry::IsInstalled()) return;
  const OciRegistry registry;
  World builder;
  World world;
  for (World* each : {&builder, &world}) each->SetPolicy("images.registry", registry.PolicyValue());
  const std::string image = BuildBulky(builder, "a");
  const std::string reference = registry.name() + "/team/app:1";
  REQUIRE(builder.Run({"image", "push", image, reference}).status == 0);
  Trust(world, builder);
  REQUIRE(world.Run({"image", "pull", reference}).status == 0);
  Must(Must(Store::Open(world.home())).images().RemoveTag(reference));
  std::filesystem::create_directories(world.home() / "archives");
  LetDaysPass(world);
  CHECK_CONTAINS(Squeeze(world), "1 image could not be built again");
  CHECK(StandingOf(world, image) == "pulled");

  world.SetPolicy("home.evict_irreplaceable", "true");
  EvictAll(world, image);
  const Reply asked = world.Ask({"image", "verify", image});
  CHECK_CONTAINS(OutcomeOf(asked), "4: " + image + " was evicted at ");
  CHECK_CONTAINS(asked.json["error"]["next_step"].Text(), "tidegate image pull " + reference);
  REQUIRE(world.Run({"image", "pull", reference}).status == 0);
  CHECK(world.Run({"image", "verify", image}).status == 0);
}

TEST_CASE("AScriptsResultIsKeptSoThatItsImageComesBackTheSameInAMicroVm") {
  if (!World::CanBootVms()) return;
  World world(World::Runtime::kReal);
  world.Depend({{"a", "1.0.0", R"("scripts": {"postinstall": "head -c 9 /dev/urandom > noise"})"}});
  const std::string image = world.Build();
  EvictAll(world, image);
  const ProcessOutput verified = world.Run({"image", "verify", image});
  INFO(verified.err);
  CHECK(verified.status == 0);

  REQUIRE(world.Run({"image", "gc", "--all"}).status == 0);
  LetDaysPass(world);
  CHECK(StandingOf(world, image) == "its scripts' results are gone");
}

TEST_CASE("AServerEvictsByItselfAndBuildsAgainWhenALayerIsAskedFor") {
  ServedWorld world;
  const std::string image = BuildBulky(world, "a");
  const std::string layer = "sha256:" + world.LayerOf(image, 1).filename().string();
  const std::string builder = world.Token("agent");
  LetDaysPass(world);
  world.SetPolicy("home.max_size_mib", "1");
  world.Start();
  REQUIRE(Eventually([&] { return Contains(world.Logs(), R"("evicted")"); }));
  CHECK(world.Get("/v1/images/" + image, builder).Parsed().json["evicted"].IsTrue());

  world.registry().Publish({"b"});
  CHECK(AskToInstall(world, builder, "npm:b", image).json["state"].Text() == "built");
  const std::string path = fmt::format("/v1/images/{}/blobs/{}", image, layer);
  Served blob;
  REQUIRE(Eventually([&] { return (blob = world.Get(path, builder)).status != 503; }));
  CHECK(Digest::Of(blob.body).ToString() == layer);
}

}  // namespace
}  // namespace tidegate::test
