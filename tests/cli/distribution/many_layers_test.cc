#include "cli/distribution/many_layers.h"

#include <sys/stat.h>

#include "cli/run/sandbox_world.h"

namespace tidegate::test {
namespace {

constexpr std::size_t kMostImageLayers = 100;

/// Two images of the most layers, which differ in the last alone.
struct TwoTallImages {
  static std::string BuildIn(World& world) {
    world.Depend({{"a"}});
    return world.Build();
  }

  World world;
  std::string built = BuildIn(world);
  Image one = WithLayers(world, built, kMostImageLayers, "one");
  Image two = WithLayers(world, built, kMostImageLayers, "two");
};

ino_t InodeOfFile(const Path& file) {
  struct stat status{};
  REQUIRE(stat(file.c_str(), &status) == 0);
  return status.st_ino;
}

TEST_CASE("PushPromoteAndPullMoveOnlyTheLayersThatAreMissing") {
  if (!OciRegistry::IsInstalled()) return;
  TwoTallImages images;
  World& builder = images.world;
  World puller;
  const OciRegistry registry;
  for (World* world : {&builder, &puller})
    world->SetPolicy("images.registry", registry.PolicyValue());
  Trust(puller, builder);
  const std::string name = registry.name() + "/app:";
  const auto uploads = [&] { return registry.CountRequests("POST "); };
  REQUIRE(OutcomeOf(builder.Ask({"image", "push", "one", name + "1"})) == "0: ");
  const std::size_t first = uploads();
  CHECK(first > 2 * kMostImageLayers);

  REQUIRE(OutcomeOf(builder.Ask({"image", "push", "two", name + "2"})) == "0: ");
  // The layer and the config in both forms, the SBOM and three statements, of which two are alike.
  const std::size_t second = uploads();
  CHECK(second - first == 7);
  CHECK(
      builder.Ask({"image", "promote", "two", name + "prod"}).json["transferred_bytes"].Integer() ==
      0);
  CHECK(uploads() == second);

  REQUIRE(OutcomeOf(puller.Ask({"image", "pull", name + "1"})) == "0: ");
  const Reply pull = puller.Ask({"image", "pull", name + "prod"});
  CHECK(pull.json["image"].Text() == images.two.digest.ToString());
  CHECK(pull.json["transferred_bytes"].Integer() ==
        static_cast<std::int64_t>(images.two.contents.layers.back().size_bytes));
  for (const Blob& layer : images.two.contents.layers) {
    CHECK(registry.CountRequests("GET /v2/app/blobs/" + layer.digest.ToString()) == 1);
  }

  WithLayers(builder, images.built, kMostImageLayers + 1, "over");
  REQUIRE(builder.Run({"image", "push", "over", name + "over"}).status == 0);
  CHECK_CONTAINS(OutcomeOf(puller.Ask({"image", "pull", name + "over"})),
                 "it has 101 layers, and an image may have 100");
}

TEST_CASE("ExportWritesOnlyTheLayersThatALayoutLacksOrHasDamaged") {
  const TwoTallImages images;
  const Path layout = images.world.scratch("layout");
  const auto written_bytes = [&](const std::string& tag) {
    const Reply reply = images.world.Ask({"image", "export", tag, "--oci", layout});
    REQUIRE(OutcomeOf(reply) == "0: ");
    return reply.json["transferred_bytes"].Integer().value_or(-1);
  };
  CHECK(written_bytes("one") > 500'000);
  const JsonDocument manifest = Must(JsonDocument::Parse(
      RunTool("skopeo", {"inspect", "--raw", "oci:layout:one"}, images.world.scratch("")).out));
  const std::vector<JsonView> tars = manifest["layers"].Items();
  REQUIRE(tars.size() == kMostImageLayers);
  const Path shared =
      layout / "blobs/sha256" / Must(Digest::Parse(tars[50]["digest"].Text())).Hex();
  const ino_t inode = InodeOfFile(shared);

  CHECK(written_bytes("two") == tars.back()["size"].Integer());
  CHECK(InodeOfFile(shared) == inode);
  CHECK(written_bytes("two") == 0);
  WriteFile(shared, "damaged");
  CHECK(written_bytes("two") == tars[50]["size"].Integer());
}

TEST_CASE("TheMostLayersGiveOneTreeWhetherMountedOrUnpackedFromTar") {
  if (!Needs(geteuid() == 0, "root, to mount")) return;
  const TwoTallImages images;
  const World& world = images.world;
  REQUIRE(world.Run({"image", "export", "two", "--oci", world.scratch("layout")}).status == 0);
  REQUIRE(
      RunTool("umoci", {"unpack", "--image", "layout:two", "bundle"}, world.scratch("")).status ==
      0);
  const Path mount = world.scratch("mount");
  REQUIRE(OutcomeOf(world.Ask({"image", "mount", "two", mount})) == "0: ");
  CHECK(Slurp(mount / "app/top") == "two");
  CHECK(Differences(ListTree(mount), ListTree(world.scratch("bundle/rootfs"))).empty());
  CHECK(world.Run({"image", "unmount", mount}).status == 0);
}

TEST_CASE("ABackupHoldsASharedLayerOnceAndRestoringCopiesOnlyWhatIsLost") {
  const TwoTallImages images;
  const World& world = images.world;
  const Path backup = world.scratch("backup");
  REQUIRE(world.Run({"backup", backup}).status == 0);
  const auto file_of = [&](std::size_t layer) {
    return "blobs/sha256/" + images.two.contents.layers.at(layer).digest.Hex();
  };
  CHECK(Split(Slurp(backup / "backup.json"), file_of(50)).size() == 2);

  const ino_t inode = InodeOfFile(world.home() / file_of(50));
  std::filesystem::remove(world.home() / file_of(51));
  REQUIRE(world.Run({"restore", backup}).status == 0);
  CHECK(InodeOfFile(world.home() / file_of(50)) == inode);
  CHECK(world.Run({"image", "verify", "two"}).status == 0);
}

TEST_EACH_ISOLATION(AnImageOfTheMostLayersRunsWithAnInputUntilAByteChanges) {
  const Image image = WithLayers(world, TwoTallImages::BuildIn(world), kMostImageLayers, "tall");
  const auto run = [&] {
    return world.Shell({"tall", "--input", world.project()},
                       "cat each/50 each/99 top | grep .; ls package.json");
  };
  CHECK(run().out == "50\n99\ntall\npackage.json\n");
  const Path layer = world.home() / "blobs/sha256" / image.contents.layers.at(50).digest.Hex();
  std::string bytes = Slurp(layer);
  bytes.back() = 'x';
  WriteFile(layer, bytes);
  CHECK_CONTAINS(run().err, "has changed since it was stored");
}

}  // namespace
}  // namespace tidegate::test
