#include "imagebuild/erofs_writer.h"

#include <unistd.h>

#include <random>

#include "core/tree_path.h"
#include "imagebuild/layer_mount.h"
#include "support/catch.h"
#include "support/outside_data.h"
#include "support/temp_dir.h"
#include "support/trees.h"

namespace tidegate::test {
namespace {

/// Makes the same random tree in memory and on disk.
class RandomTree {
 public:
  RandomTree(unsigned seed, const Path& folder) : random_(seed), folder_(folder) {
    std::filesystem::create_directory(folder);
    Fill("", 0);
  }
  const FileTree& tree() const { return tree_; }

 private:
  std::size_t Below(std::size_t bound) { return random_() % bound; }

  std::string Name() {
    // Some of these sort before "." and "..", and some are negative as signed bytes.
    constexpr std::string_view kBytes = "!-.,+ 0AZaz_~\x80\xC3\xFF";
    std::string name(Below(10) == 0 ? 255 : 3 + Below(30), '\0');
    for (char& c : name) c = kBytes[Below(kBytes.size())];
    return name;
  }

  /// Most lie at the edges of a block, or of the room for an inlined tail.
  std::size_t Size() {
    constexpr std::array<std::size_t, 4> kEdges = {1, 4064, 4096, 8192 + 4064};
    return Below(3) == 0 ? Below(20'000) : kEdges[Below(kEdges.size())] - 1 + Below(3);
  }

  void Fill(const std::string& parent, int depth) {
    for (std::size_t count = Below(depth < 2 && Below(4) == 0 ? 250 : 8); count > 0; --count) {
      const std::string path = JoinPath(parent, Name());
      if (tree_.Find(path) != nullptr) continue;
      const std::size_t kind = Below(10);
      if (kind == 0 && depth < 4) {
        tree_.MakeDirectory(path);
        std::filesystem::create_directory(folder_ / path);
        Fill(path, depth + 1);
      } else if (kind == 1) {
        const std::string target = Name();
        tree_.Put(path, FileTree::Symlink(target));
        std::filesystem::create_symlink(target, folder_ / path);
      } else {
        AddFile(path, kind == 2 ? 0755 : 0644);
      }
    }
  }

  void AddFile(const std::string& path, std::uint32_t mode) {
    std::string bytes(Size(), '\0');
    for (std::size_t i = 0; i < bytes.size(); i += 1 + Below(64))
      bytes[i] = static_cast<char>(random_());
    WriteFile(folder_ / path, bytes);
    std::filesystem::permissions(folder_ / path, static_cast<std::filesystem::perms>(mode));
    tree_.Put(path, FileTree::File(Content(bytes), mode));
  }

  std::mt19937 random_;
  Path folder_;
  FileTree tree_;
};

std::string BytesOf(const FileTree& tree) {
  std::string bytes;
  Must(WriteErofs(tree, 0, [&](std::string_view piece) {
    bytes += piece;
    return Ok{};
  }));
  return bytes;
}

/// Has the kernel mount a tree for the length of `inspect`.
void WithMounted(const FileTree& tree, const std::function<void(const Path&)>& inspect) {
  const TempDir scratch;
  std::vector<UniqueFd> layers;
  layers.push_back(Must(WriteScratchErofs(FileTree(), 0, scratch.path())));
  layers.push_back(Must(WriteScratchErofs(tree, 0, scratch.path())));
  Must(MountLayers(layers, Digest::Of(""), scratch / "mount", scratch.path()));
  CHECK_NOTHROW(inspect(scratch / "mount"));
  Must(UnmountLayers(scratch / "mount"));
}

TEST_CASE("FsckErofsReadsBackSeededRandomTrees") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    INFO("seed " << seed);
    const TempDir scratch;
    const RandomTree random(seed, scratch / "expected");
    WriteFile(scratch / "layer", BytesOf(random.tree()));
    ExtractErofs(scratch / "layer", scratch / "actual");
    CHECK(Differences(ListTree(scratch / "expected"), ListTree(scratch / "actual")).empty());
  }
}

TEST_CASE("KernelReadsBackSeededRandomErofsTrees") {
  if (!Needs(geteuid() == 0, "root, to mount")) return;
  for (unsigned seed = 100; seed < 140; ++seed) {
    INFO("seed " << seed);
    const TempDir scratch;
    const RandomTree random(seed, scratch / "expected");
    WithMounted(random.tree(), [&](const Path& mount) {
      CHECK(Differences(ListTree(scratch / "expected"), ListTree(mount)).empty());
    });
  }
}

TEST_CASE("KernelReadsErofsFolderWithMoreLinksThanSixteenBitsHold") {
  if (!Needs(geteuid() == 0, "root, to mount")) return;
  FileTree tree;
  for (int i = 0; i < 66'000; ++i) tree.MakeDirectory(fmt::format("wide/{}", i));
  WithMounted(tree, [](const Path& mount) {
    CHECK(std::filesystem::hard_link_count(mount / "wide") == 66'002);
    CHECK(Must(ListDirectory(mount / "wide")).size() == 66'000);
    CHECK(std::filesystem::is_directory(mount / "wide/65999"));
  });
}

// Users' images are named by these bytes, so a change here changes every digest.
TEST_CASE("ErofsBytesStayAsTheyWereReleased") {
  FileTree tree;
  tree.Put("b/tool", FileTree::File(Content(std::string(5000, 'x')), 04755));
  tree.Put("-first", FileTree::File(Content("text")));
  tree.Put("b/link", FileTree::Symlink("tool"));
  CHECK(tree.Find("b/tool")->mode() == 0755);
  CHECK(Digest::Of(BytesOf(tree)).Hex() ==
        "636320066a4f34b33559efad098492f51481b3d9f8050979c6bcfcc292f2c615");
}

}  // namespace
}  // namespace tidegate::test
