#include "cli/base/base_world.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

Member HardLink(std::string path, std::string target) {
  return {std::move(path), std::move(target), 0644, Member::Kind::kHardLink};
}

/// The runtime layer of a project on `image`, unpacked.
Path Flattened(BaseWorld& world, const MadeImage& image) {
  world.StandOn(image);
  world.NeedNode();
  ExtractErofs(world.LayerOf(world.Build(), 0), world.scratch("flat"));
  return world.scratch("flat");
}

TEST_CASE("ABaseIsFlattenedAsUmociUnpacksIt") {
  if (!Needs(FindProgram("umoci").has_value(), "umoci")) return;
  MadeImage image;
  image.Add(SystemFiles())
      .Add(NodeFiles("24.1.0"))
      .Add({Folder("srv"),
            Folder("srv/real"),
            {"srv/real/kept", "1"},
            {"srv/real/gone", "1"},
            Link("srv/merged", "real"),
            Link("srv/absolute", "/srv/real"),
            Link("srv/climbing", "../../../srv/real"),
            Link("srv/replaced", "real"),
            Folder("srv/opaque"),
            {"srv/opaque/old", "1"},
            Folder("srv/opaque/deep"),
            {"srv/opaque/deep/old", "1"},
            Folder("srv/tree"),
            {"srv/tree/leaf", "1"},
            Folder("srv/to-file"),
            {"srv/to-file/leaf", "1"},
            {"srv/to-folder", "1"},
            Folder("srv/private"),
            {"srv/private/leaf", "1"},
            {"srv/original", "first"},
            HardLink("srv/twin", "srv/original"),
            Link("srv/over-link", "real/kept"),
            {"srv/again", "1"}})
      .Add({{"srv/merged/through", "2", 0755},
            {"srv/absolute/also", "2"},
            {"srv/climbing/too", "2"},
            {"srv/merged/.wh.gone", ""},
            {"srv/.wh.tree", ""},
            {"srv/.wh.never-there", ""},
            // The marker hides what is below it, though it comes after some of its own layer.
            {"srv/opaque/early", "2"},
            {"srv/opaque/deep/new", "2"},
            {"srv/opaque/.wh..wh..opq", ""},
            {"srv/opaque/late", "2"},
            Folder("srv/replaced"),
            {"srv/replaced/.wh..wh..opq", ""},
            {"srv/to-file", "2"},
            Folder("srv/to-folder"),
            Folder("srv/private", 0750),
            {"srv/original", "second"},
            HardLink("srv/from-below", "srv/merged/kept"),
            {"srv/over-link", "2"},
            {"srv/.wh.again", ""},
            {"./srv/" + std::string(150, 'n'), "2"}},
           "")
      .Add({{"/srv/again", "3"}});
  BaseWorld world;
  image.WriteLayout(world.scratch("layout"));
  const ProcessOutput umoci =
      RunTool("umoci", {"raw", "unpack", "--rootless", "--image", "layout:base", "theirs"},
              world.scratch(""));
  INFO(umoci.err);
  REQUIRE(umoci.status == 0);

  const Listing ours = ListTree(Flattened(world, image) / "srv");
  CHECK(Differences(ListTree(world.scratch("theirs/srv")), ours).empty());
  CHECK(ours.contains("real/through"));
  CHECK_FALSE(ours.contains("opaque/deep/old"));
}

TEST_CASE("ABaseLosesSetuidBitsAndItsOwnAppAndGainsTheSandboxUser") {
  BaseWorld world;
  const Path root = Flattened(world, BaseWorld::Node("24.1.0").Add({{"bin/su", "x", 06755},
                                                                    {"app/node_modules/a.js", ""},
                                                                    {"opt/venv/a.pth", ""},
                                                                    {"dev/null", ""}}));
  const Listing tree = ListTree(root);
  CHECK(tree.at("usr/bin/su").starts_with("file 755 "));
  CHECK(tree.at("node_modules") == "link app/node_modules");
  for (const char* path : {"app/node_modules", "opt/venv", "dev/null"})
    CHECK_FALSE(tree.contains(path));
  CHECK(Slurp(root / "etc/passwd") ==
        "root:x:0:0::/root:/bin/sh\nsandbox:x:1000:1000:sandbox:/home/sandbox:/bin/sh\n");
}

TEST_CASE("AnUnsafeLayerIsRefused") {
  constexpr std::size_t kMiB = 1 << 20;
  std::vector<Member> copies = {{"big", std::string(32 * kMiB, '\0')}};
  for (int i = 0; i < 600; ++i) copies.push_back(HardLink(fmt::format("copy{}", i), "big"));
  const std::vector<std::pair<std::vector<Member>, std::string>> cases = {
      {{{"usr/../../outside", ""}}, "leaves its folder"},
      {{HardLink("twin", "nowhere")}, "hard link to no file"},
      {{Link("a", "b"), Link("b", "a"), {"a/file", ""}}, "lead in a circle"},
      {{{"usr/.wh...", ""}}, "names no file"},
      {{{"zeros", std::string(65 * kMiB, '\0')}}, "unpacks to more than"},
      {copies, "a copy for each hard link"}};
  BaseWorld world;
  world.NeedNode();
  for (const auto& [members, reason] : cases) {
    world.StandOn(BaseWorld::Node("24.1.0").Add(members, "zstd"));
    const ProcessOutput build = world.Run({"build", "--update-runtime"});
    CHECK(build.status != 0);
    CHECK_CONTAINS(build.err, reason);
  }
  CHECK(world.CountImages() == 0);
  CHECK_FALSE(Exists(world.project() / "tidegate.lock"));
}

TEST_CASE("ALayerMustMatchItsDigestAndItsDiffId") {
  BaseWorld world;
  world.NeedNode();
  MadeImage image = BaseWorld::Node("24.1.0");
  world.StandOn(image);
  std::string altered = image.layers[0].blob;
  altered[altered.size() / 2] ^= 1;
  world.images.Serve("/v2/library/base/blobs/" + Digest::Of(image.layers[0].blob).ToString(),
                     altered);
  CHECK(world.Ask({"build"}).status == 1);

  image.layers[1].diff_id = Digest::Of("another tar");
  world.StandOn(image);
  const Reply reply = world.Ask({"build", "--update-runtime"});
  CHECK(reply.status == 1);
  CHECK_CONTAINS(reply.text, "layer 2: the image's config gives it the diff_id");
}

}  // namespace
}  // namespace tidegate::test
