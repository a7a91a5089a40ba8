#include "imagebuild/oci/tar_layer.h"

#include "core/digest.h"
#include "core/tree_path.h"
#include "imagebuild/erofs_writer.h"
#include "imagebuild/oci/erofs_reader.h"
#include "support/catch.h"
#include "support/temp_dir.h"
#include "support/trees.h"

namespace tidegate::test {
namespace {

Sink AppendTo(std::string& text) {
  return [&text](std::string_view piece) {
    text += piece;
    return Ok{};
  };
}

std::string ErofsOf(const FileTree& tree) {
  std::string layer;
  Must(WriteErofs(tree, 1000, AppendTo(layer)));
  return layer;
}

Result<std::string> TarOf(std::string layer) {
  std::string tar;
  TRY(WriteTarLayer(Content(std::move(layer)), AppendTo(tar)));
  return tar;
}

/// Sizes at the edges of blocks and records, and names at the edges of tar's fields.
FileTree AwkwardTree() {
  FileTree tree;
  for (const std::size_t size : {0, 1, 512, 4064, 4065, 4096, 4097, 8192 + 4064}) {
    std::string bytes(size, '\0');
    for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i % 251);
    tree.Put(fmt::format("sizes/{}", size),
             FileTree::File(Content(bytes), size == 1 ? 0755 : 0644));
  }
  for (std::size_t length = 88; length < 256; length += length < 104 ? 1 : 3) {
    tree.Put("long/" + std::string(length, 'n'), FileTree::Symlink(std::string(length, 't')));
  }
  tree.Put("-first/\xFF\xC3 =\n" + std::string(120, 'x'), FileTree::File(Content("odd")));
  tree.Put("tmp", FileTree::Directory(01777));
  return tree;
}

TEST_CASE("TarLayerHoldsWhatFsckFindsInTheErofsLayer") {
  const TempDir folder;
  const std::string layer = ErofsOf(AwkwardTree());
  const std::string tar = Must(TarOf(layer));
  WriteFile(folder / "layer", layer);
  WriteFile(folder / "layer.tar", tar);
  ExtractErofs(folder / "layer", folder / "expected");
  Must(MakeDirectories(folder / "actual"));
  const ProcessOutput unpacked = RunTool("tar", {"-xpf", "../layer.tar"}, folder / "actual");
  CHECK(unpacked.err.empty());
  CHECK(Differences(ListTree(folder / "expected"), ListTree(folder / "actual")).empty());
  CHECK_CONTAINS(RunTool("tar", {"--utc", "-tvf", folder / "layer.tar", "tmp"}).out,
                 "drwxrwxrwt 1000/1000         0 2000-01-01 00:00 tmp/");
  // Pushed images depend on these very bytes.
  CHECK(Digest::Of(tar).ToString() ==
        "sha256:a9bce037a72818977b389036803bb189c83680872ba6cf880c2f9cbdad6ae0d8");
}

TEST_CASE("TarLayerRefusesAFileThatWouldBeAWhiteout") {
  FileTree tree;
  tree.Put("app/.wh.other", FileTree::File({}));
  CHECK_CONTAINS(MustFail(TarOf(ErofsOf(tree))).message(), "/app/.wh.other would delete");
}

TEST_CASE("ErofsReaderRefusesWhatTheWriterCannotMake") {
  FileTree tree;
  tree.Put("zz", FileTree::File(Content("bytes")));
  const std::string layer = ErofsOf(tree);
  const std::size_t inode = layer.find("bytes") - 32;
  const std::size_t name = layer.find("zz");
  const auto refusal = [&](std::size_t offset, std::string_view bytes) {
    return MustFail(TarOf(std::string(layer).replace(offset, bytes.size(), bytes))).message();
  };
  CHECK_CONTAINS(refusal(inode + 5, "\x89"), "setuid");
  CHECK_CONTAINS(refusal(inode + 5, "\x21"), "device");
  CHECK_CONTAINS(refusal(inode + 2, "\x01"), "extended attributes");
  CHECK_CONTAINS(refusal(inode + 10, "\x01"), "past its end");
  CHECK_CONTAINS(refusal(name, "z/"), "name is invalid");
  // The third entry lies before the names "." and "..", and now leads to the root.
  CHECK_CONTAINS(refusal(name - 3 - 12, layer.substr(1024 + 14, 2)), "two names");
  CHECK(!TarOf(layer.substr(0, layer.size() - 1)));
  CHECK(!TarOf(""));

  tree.Put("link", FileTree::Symlink(std::string("a\0b", 3)));
  CHECK_CONTAINS(MustFail(TarOf(ErofsOf(tree))).message(), "NUL byte");
}

TEST_CASE("ErofsReaderGivesOnlyCleanPathsWithinBoundsWhicheverByteIsChanged") {
  FileTree tree;
  tree.Put("a/b/file", FileTree::File(Content(std::string(4100, 'x'))));
  tree.Put("a/link", FileTree::Symlink("b"));
  const std::string layer = ErofsOf(tree);
  std::size_t refused = 0;
  bool is_sound = true;
  for (std::size_t offset = 1024; offset < 1600; ++offset) {
    for (const char byte : {'\0', '\x01', '.', '\xFF'}) {
      std::string changed = layer;
      changed[offset] = byte;
      std::uint64_t total_bytes = 0;
      const Status walked = WalkErofs(Content(changed), [&](const LayerEntry& entry) {
        const Result<std::string> clean = CleanPath(entry.path);
        total_bytes += entry.size_bytes();
        is_sound = is_sound && clean && *clean == entry.path && total_bytes <= layer.size();
        return Ok{};
      });
      refused += walked ? 0 : 1;
      is_sound = is_sound && (walked || walked.FailedWith(Code::kUnsafeArchive));
    }
  }
  CHECK(is_sound);
  CHECK(refused > 500);
}

}  // namespace
}  // namespace tidegate::test
