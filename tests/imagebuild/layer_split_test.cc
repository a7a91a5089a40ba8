#include "imagebuild/layer_split.h"

#include <algorithm>
#include <memory>
#include <set>

#include "core/deferred_bytes.h"
#include "core/limits.h"
#include "core/tree_path.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

/// Of an archive that cannot be opened.
Content ShutBytes(std::string id, std::uint64_t size_bytes) {
  return Content(std::make_shared<const DeferredBytes>(std::move(id), size_bytes, std::nullopt,
                                                       []() -> Result<Content> {
                                                         FAIL("an archive was opened");
                                                         return Content();
                                                       }));
}

struct PackageTree {
  void Add(const std::string& path, std::uint64_t size_bytes) {
    root.Put(path + "/data", FileTree::File(ShutBytes(path, size_bytes)));
    packages.push_back({std::string(BaseName(path)), {path}});
  }
  std::vector<FileTree> Split() const { return SplitIntoLayers(root, packages); }

  FileTree root;
  std::vector<PackagePaths> packages;
};

/// Sizes from 2 kB to 8 MB, the small ones commonest.
PackageTree ManyPackages(std::size_t count) {
  PackageTree tree;
  for (std::size_t i = 1; i <= count; ++i)
    tree.Add(fmt::format("app/node_modules/p{}", i), 2000 + (8 * limits::kMiB / (1 + (i % 800))));
  return tree;
}

/// As an overlay does. Fails if the order could matter.
void StackOnto(FileTree& below, const FileTree& layer) {
  for (const auto& [name, child] : layer.children()) {
    const FileTree* other = below.Find(name);
    if (other == nullptr) {
      below.Put(name, child);
      continue;
    }
    REQUIRE((other->is_directory() && child.is_directory() && other->mode() == child.mode()));
    StackOnto(below.MakeDirectory(name), child);
  }
}

std::set<Digest> FingerprintsOf(const std::vector<FileTree>& layers) {
  std::set<Digest> fingerprints;
  for (const FileTree& layer : layers) fingerprints.insert(Must(FingerprintOf(layer)));
  return fingerprints;
}

TEST_CASE("StackedLayersGiveTheTreeThatWasSplit") {
  PackageTree tree = ManyPackages(900);
  tree.Add("app/node_modules/p1/node_modules/nested", 100);
  tree.Add("app/node_modules/p1/node_modules/nested/node_modules/large", 9 * limits::kMiB);
  tree.Add("home/sandbox/.cache/browser", 50 * limits::kMiB);
  tree.packages.push_back({"removed", {"app/node_modules/removed"}});
  tree.root.MakeDirectory("home/sandbox").SetDirectoryMode(0700);
  tree.root.MakeDirectory("app/node_modules/p2/empty");
  tree.root.Put("app/node_modules/.bin/p", FileTree::Symlink("../p1/data"));

  const std::vector<FileTree> layers = tree.Split();
  CHECK(layers.size() > 10);
  FileTree stacked;
  for (const FileTree& layer : layers) StackOnto(stacked, layer);
  CHECK(Must(FingerprintOf(stacked)) == Must(FingerprintOf(tree.root)));
}

TEST_CASE("AnAddedPackageChangesOneLayerOrSplitsIt") {
  const PackageTree tree = ManyPackages(900);
  const std::set<Digest> before = FingerprintsOf(tree.Split());
  for (const std::uint64_t size_bytes : {1000, 200'000, 2'000'000, 20'000'000}) {
    PackageTree more = tree;
    more.Add("app/node_modules/added", size_bytes);
    const std::set<Digest> after = FingerprintsOf(more.Split());
    CHECK(std::ranges::count_if(before, [&](auto& layer) { return !after.contains(layer); }) <= 1);
    CHECK(after != before);
  }
}

TEST_CASE("LayersDoNotDependOnTheOrderOfPackages") {
  PackageTree tree = ManyPackages(300);
  const std::set<Digest> before = FingerprintsOf(tree.Split());
  std::ranges::reverse(tree.packages);
  CHECK(FingerprintsOf(tree.Split()) == before);
}

TEST_CASE("ASmallTreeIsOneLayerAndAHugeOneKeepsToTheLimit") {
  PackageTree small;
  small.Add("app/node_modules/a", 100);
  small.Add("app/node_modules/b", limits::kMiB);
  CHECK(small.Split().size() == 1);

  PackageTree huge = ManyPackages(5000);
  for (int i = 0; i < 100; ++i) huge.Add(fmt::format("app/node_modules/big{}", i), limits::kGiB);
  CHECK(huge.Split().size() <= kMostLayersOfAnEcosystem);
}

TEST_CASE("TreesThatDifferInAnythingHaveDifferentFingerprints") {
  const Content archive = ShutBytes("one", 10);
  const std::vector<std::pair<std::string, FileTree>> variants = {
      {"a", FileTree::File(archive.Slice(0, 5))},
      {"b", FileTree::File(archive.Slice(0, 5))},
      {"a/a", FileTree::File(archive.Slice(0, 5))},
      {"a", FileTree::File(archive.Slice(0, 5), 0755)},
      {"a", FileTree::File(archive.Slice(1, 5))},
      {"a", FileTree::File(archive.Slice(0, 4))},
      {"a", FileTree::File(ShutBytes("two", 10).Slice(0, 5))},
      {"a", FileTree::File(Content("bytes"), 0777)},
      {"a", FileTree::File(Content("other"), 0777)},
      {"a", FileTree::Symlink("bytes")},
      {"a", FileTree::File(Content(), 0755)},
      {"a", FileTree()}};
  std::vector<FileTree> trees;
  for (const auto& [path, node] : variants) trees.emplace_back().Put(path, node);
  CHECK(FingerprintsOf(trees).size() == variants.size());
}

}  // namespace
}  // namespace tidegate::test
