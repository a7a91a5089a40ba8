#include "cli/distribution/shipping.h"

namespace tidegate::test {
namespace {

TEST_CASE("ExportsFromTwoHomesAreByteIdenticalAndHoldTheImagesFiles") {
  World world;
  world.Depend({{"a", "1.0.0", R"("bin": "cli.js")", {{"cli.js", "#!/usr/bin/env node"}}}});
  const std::string image = world.Build({"--tag", "web"});
  const Path layout = world.scratch("layout");
  REQUIRE(world.Run({"image", "export", "web", "--oci", layout}).status == 0);

  const std::string home = "--home=" + world.scratch("home2").string();
  const std::string policy = "--policy=" + (world.home() / "policy.toml").string();
  REQUIRE(world.Build({home, policy, "--tag", "web"}) == image);
  REQUIRE(
      world.Run({home, policy, "image", "export", "web", "--oci", world.scratch("again")}).status ==
      0);
  CHECK(Differences(ListTree(layout), ListTree(world.scratch("again"))).empty());

  const ProcessOutput umoci = RunTool(
      "umoci", {"unpack", "--rootless", "--image", "layout:web", "bundle"}, world.scratch(""));
  INFO(umoci.err);
  CHECK(Differences(ListTree(world.Unpack(image)), ListTree(world.scratch("bundle/rootfs/app")))
            .empty());
}

TEST_CASE("ExportAddsToALayoutButTouchesNoOtherFolderAndNoRefusedImage") {
  World world;
  world.Depend({{"a"}});
  const std::string image = world.Build();
  const Path layout = world.scratch("layout");
  for (const char* tag : {"one", "two", "one"}) {
    CHECK(world.Run({"image", "export", image, "--oci", layout, "--tag", tag}).status == 0);
  }
  CHECK(RunTool("umoci", {"ls", "--layout", layout}).out == "two\none\n");

  CHECK(world.Run({"image", "export", image, "--oci", world.project()}).status == 2);
  CHECK(!Exists(world.project() / "oci-layout"));
  CHECK(world.Run({"image", "export", image}).status == 2);
  world.SetPolicy("lists.deny", R"(["npm:a"])");
  CHECK(world.Run({"image", "export", image, "--oci", world.scratch("no")}).status == 1);
  CHECK(!Exists(world.scratch("no")));
}

}  // namespace
}  // namespace tidegate::test
