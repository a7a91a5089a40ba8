// Images that differ in a few packages share the layers of the rest.

#include <algorithm>
#include <set>

#include "cli/python/python_world.h"
#include "core/text.h"
#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

std::string LargeText(char filler) {
  std::string text(5'000'000, filler);
  return text;
}

/// The files of all layers but the runtime's.
std::set<Path> PackageLayersOf(const World& world, const std::string& image) {
  const Reply reply = world.Ask({"image", "inspect", image});
  std::set<Path> layers;
  for (const JsonView layer : reply.json["layers"].Items()) layers.insert(layer["path"].Text());
  layers.erase(world.LayerOf(image, 0));
  return layers;
}

std::size_t CountNew(const std::set<Path>& before, const std::set<Path>& after) {
  return std::ranges::count_if(after, [&](const Path& layer) { return !before.contains(layer); });
}

/// Has fsck.erofs unpack each layer, and cp lay them over one another.
Path UnpackLayers(const World& world, const std::string& image) {
  Path root = world.scratch("root");
  const Path part = world.scratch("part");
  std::filesystem::remove_all(root);
  for (const Path& layer : PackageLayersOf(world, image)) {
    std::filesystem::remove_all(part);
    ExtractErofs(layer, part);
    REQUIRE(RunTool("cp", {"-aT", part, root}).status == 0);
  }
  return root;
}

void DropImage(const World& world, const std::string& image) {
  REQUIRE(world.Run({"image", "rm", image}).status == 0);
  REQUIRE(world.Run({"image", "gc"}).status == 0);
}

std::vector<NpmPackage> LargeAndSmall() {
  return {{"large",
           "1.0.0",
           R"("bin":{"large":"cli.js"})",
           {{"data", LargeText('a')}, {"cli.js", "#!/usr/bin/env node\n"}}},
          {"larger",
           "1.0.0",
           R"("bundleDependencies":["inner"])",
           {{"data", LargeText('b')},
            {"node_modules/inner/package.json", R"({"name":"inner","version":"1.0.0"})"}}},
          {"small", "1.0.0", R"("bin":{"small":"cli.js"})", {{"cli.js", "#!/bin/sh\r\necho\r\n"}}}};
}

TEST_CASE("AnAddedPackageNeedsOnlyTheArchivesOfItsOwnLayer") {
  World world;
  std::vector<NpmPackage> packages = LargeAndSmall();
  world.Depend(packages);
  const std::set<Path> before = PackageLayersOf(world, world.Build());
  CHECK(before.size() == 4);

  std::filesystem::remove_all(world.home() / "archives");
  packages.push_back({"added"});
  world.Depend(packages);
  const std::string image = world.Build();
  CHECK(CountNew(before, PackageLayersOf(world, image)) == 1);
  HttpServer& server = world.registry().server();
  CHECK(server.CountRequests("large-1.0.0.tgz") == 1);
  CHECK(server.CountRequests("larger-1.0.0.tgz") == 1);
  CHECK(server.CountRequests("small-1.0.0.tgz") == 2);

  // A home with no history makes the same image.
  std::filesystem::remove_all(world.home() / "blobs");
  for (const Path& file : Must(ListDirectory(world.home()))) {
    if (file.filename().string().starts_with("ledger")) std::filesystem::remove(file);
  }
  CHECK(world.Build() == image);
}

TEST_CASE("LayersTogetherHoldWhatNpmInstalls") {
  World world;
  world.Depend(LargeAndSmall());
  const std::string image = world.Build();
  // Now from the archives' stored indexes.
  DropImage(world, image);
  REQUIRE(world.Build() == image);

  world.RunNpm(world.project(), {"ci"});
  std::filesystem::remove(world.project() / "node_modules/.package-lock.json");
  CHECK(Differences(ListTree(world.project() / "node_modules"),
                    ListTree(UnpackLayers(world, image) / "app/node_modules"))
            .empty());
}

TEST_CASE("AnArchiveThatIsFetchedAgainForALayerIsVerifiedAgain") {
  World world;
  world.Depend(LargeAndSmall());
  DropImage(world, world.Build());
  std::filesystem::remove_all(world.home() / "archives");
  world.registry().server().Handle(NpmRegistry::ArchivePath("small"), [](const Request&) {
    return Response{.body = TarballOf({"small", "1.0.0", "", {{"cli.js", "other"}}})};
  });

  const Reply reply = world.Ask({"build"});
  CHECK(reply.status == 1);
  CHECK(reply.RulesOf("small") == "integrity:deny");
  CHECK(world.CountImages() == 0);
}

TEST_CASE("ADamagedLayerIsNotSharedWithTheNextImage") {
  World world;
  std::vector<NpmPackage> packages = LargeAndSmall();
  world.Depend(packages);
  for (const Path& layer : PackageLayersOf(world, world.Build())) FlipBit(layer);
  packages.push_back({"added"});
  world.Depend(packages);
  CHECK(world.Run({"image", "verify", world.Build()}).status == 0);
}

TEST_CASE("AnAddedWheelLeavesTheOthersShutAndNoneIsInflatedTwice") {
  PythonWorld world;
  world.Publish({.name = "large",
                 .files = {{"space/large/data", LargeText('a')},
                           {"large.pth", "space\n"},
                           {"large-1.0.data/scripts/tool", "#!python\nprint(1)\n"}}});
  world.Publish({.name = "larger", .files = {{"space/larger/data", LargeText('b')}}});
  world.Publish({"added"});
  world.Write("requirements.txt", "large\nlarger\n");
  const std::string first = world.Build();
  const std::set<Path> before = PackageLayersOf(world, first);
  CHECK(before.size() == 3);

  // Only their inflated copies are left.
  DropImage(world, first);
  std::filesystem::remove_all(world.home() / "archives/sha256");
  const std::size_t fetched = world.Requests("/files/large");
  const auto wheels_fetched = [&] { return world.Requests("/files/large") - fetched; };
  CHECK(world.Build() == first);
  CHECK(wheels_fetched() == 0);

  std::filesystem::remove_all(world.home() / "archives");
  world.Write("requirements.txt", "large\nlarger\nadded\n");
  const std::string second = world.Build();
  CHECK(CountNew(before, PackageLayersOf(world, second)) == 1);
  CHECK(wheels_fetched() == 0);
  const Path venv = UnpackLayers(world, second) / "opt/venv";
  CHECK(Slurp(venv / "bin/tool") == "#!/opt/venv/bin/python\nprint(1)\n");
  CHECK((Slurp(venv / "lib/python3.13/site-packages/space/larger/data") == LargeText('b')));
  CHECK(Exists(venv / "lib/python3.13/site-packages/added.py"));
}

}  // namespace
}  // namespace tidegate::test
