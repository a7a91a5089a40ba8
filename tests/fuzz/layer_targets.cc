#include "fuzz/layer_targets.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <vector>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "fuzz/targets.h"
#include "imagebuild/base/root_filesystem.h"
#include "imagebuild/erofs_layout.h"
#include "imagebuild/erofs_writer.h"
#include "imagebuild/oci/erofs_reader.h"
#include "imagebuild/oci/tar_layer.h"

namespace tidegate::test {
namespace {

constexpr std::size_t kTarBlockBytes = 512;

struct Node {
  FileTree::Kind kind = FileTree::Kind::kDirectory;
  std::uint32_t mode = 0755;
  /// A file's bytes, or a link's target.
  std::string bytes;
  bool operator==(const Node&) const = default;
};
using NodesByPath = std::map<std::string, Node>;

Sink Collect(std::string& bytes) {
  return [&bytes](std::string_view piece) {
    bytes += piece;
    return Ok{};
  };
}

NodesByPath NodesOfTree(const FileTree& folder, const std::string& path = "") {
  NodesByPath nodes;
  for (const auto& [name, child] : folder.children()) {
    nodes[JoinPath(path, name)] = {child.kind(), child.mode(), *child.content().ReadAll()};
    nodes.merge(NodesOfTree(child, JoinPath(path, name)));
  }
  return nodes;
}

Result<NodesByPath> NodesOfErofs(const Content& layer) {
  NodesByPath nodes;
  std::uint64_t total_bytes = 0;
  TRY(WalkErofs(layer, [&](const LayerEntry& entry) {
    total_bytes += entry.size_bytes();
    Expect(total_bytes <= layer.size(), "a layer holds no more than its own size");
    Expect(ResolvePath("", entry.path) == entry.path, "a path in a layer is clean");
    const bool is_directory = entry.kind == FileTree::Kind::kDirectory;
    const Node node{entry.kind, entry.mode, is_directory ? "" : *entry.ReadAll()};
    Expect(nodes.emplace(entry.path, node).second, "no path comes twice");
    return Ok{};
  }));
  return nodes;
}

Node NodeOf(const TarEntry& entry) {
  if (entry.kind == TarEntry::Kind::kDirectory) return {.mode = entry.mode};
  if (entry.kind == TarEntry::Kind::kSymlink)
    return {FileTree::Kind::kSymlink, entry.mode, entry.link_target};
  return {FileTree::Kind::kFile, entry.mode, *entry.content.ReadAll()};
}

void ExpectSameAsTar(const Content& layer, const NodesByPath& nodes) {
  // A whiteout has no tar form, and our tar reader takes shorter paths than a layer may hold.
  if (std::ranges::any_of(nodes, [](const auto& each) {
        const auto& [path, node] = each;
        return BaseName(path).starts_with(".wh.") || path.size() >= limits::kPathBytes ||
               (node.kind == FileTree::Kind::kSymlink && node.bytes.size() > limits::kPathBytes);
      })) {
    return;
  }
  std::string tar;
  Expect(static_cast<bool>(WriteTarLayer(layer, Collect(tar))), "a layer has a tar form");
  const Result<TarListing> listing = ListTar(Content(std::move(tar)));
  Expect(listing && listing->bad_headers == 0, "the tar form is well formed");
  NodesByPath listed;
  for (const TarEntry& entry : listing->entries)
    listed[ResolvePath("", entry.path).value_or("")] = NodeOf(entry);
  Expect(listed == nodes, "both forms of a layer hold the same");
}

/// A tar with an entry for each line of "TYPE PATH [TARGET]", where TYPE is tar's own digit. Such
/// lines give a fuzzer far more entries, and names that meet, than bytes of a tar would.
std::string TarOfLines(std::string_view lines) {
  constexpr std::size_t kFieldBytes = 100;
  std::string tar;
  for (const std::string_view line : Words(lines, "\n")) {
    const auto [type, names] = Cut(line, " ");
    const auto [path, target] = Cut(names, " ");
    std::string header(kTarBlockBytes, '\0');
    path.copy(header.data(), kFieldBytes);
    type.copy(&header[156], 1);
    target.copy(&header[157], kFieldBytes);
    tar += header.replace(257, 5, "ustar");
  }
  return tar;
}

Result<LayerArchive> InspectLayer(const std::string& tar, Spool& spool) {
  const Digest digest = Digest::Of(tar);
  const Pin pin{"the fuzzer", Integrity(digest.hash())};
  const VerifiedFile blob = TRY(VerifiedFile::Verify({pin}, Content(tar)));
  return LayerArchive::Inspect(blob, digest, limits::kMiB, spool);
}

/// What flattening must give if no layer has a link, worked out slowly and plainly.
class PlainFlattener {
 public:
  void Apply(const LayerArchive& layer) {
    ++layer_;
    for (const TarEntry& entry : layer.entries()) ApplyEntry(entry);
  }

  bool Agrees(const NodesByPath& nodes) const {
    return has_links_ || std::ranges::equal(placed_, nodes, [](const auto& ours, const auto& node) {
             return ours.first == node.first && ours.second.kind == node.second.kind;
           });
  }

 private:
  struct Placed {
    FileTree::Kind kind;
    int layer;
  };

  void ApplyEntry(const TarEntry& entry) {
    has_links_ = has_links_ || !entry.link_target.empty();
    if (std::string_view name = BaseName(entry.path); Consume(name, ".wh.")) {
      const bool is_opaque = name == ".wh..opq";
      const std::string hidden = JoinPath(ParentOf(entry.path), is_opaque ? "" : name);
      std::erase_if(placed_, [&](const auto& each) {
        return each.second.layer < layer_ && IsWithin(each.first, hidden) &&
               !(is_opaque && each.first == hidden);
      });
      return;
    }
    if (entry.kind != TarEntry::Kind::kDirectory)
      std::erase_if(placed_, [&](const auto& each) { return IsWithin(each.first, entry.path); });
    if (entry.kind == TarEntry::Kind::kOther) return;
    placed_[entry.path] = {NodeOf(entry).kind, layer_};
    for (std::string_view path = ParentOf(entry.path); !path.empty(); path = ParentOf(path))
      placed_[std::string(path)] = {FileTree::Kind::kDirectory, layer_};
  }

  std::map<std::string, Placed> placed_;
  int layer_ = 0;
  bool has_links_ = false;
};

Status FlattenLayers(std::string_view input) {
  Spool spool(std::filesystem::temp_directory_path());
  Flattener flattener;
  PlainFlattener plain;
  for (const std::string_view part : Split(input, "\n\n")) {
    const std::string tar = Contains(part, "ustar") ? std::string(part) : TarOfLines(part);
    const LayerArchive layer = TRY(InspectLayer(WithTarChecksums(tar), spool));
    TRY(flattener.Apply(layer));
    plain.Apply(layer);
  }
  FileTree root = TRY(std::move(flattener).Finish());
  Expect(plain.Agrees(NodesOfTree(root)), "a whiteout hides what lower layers left, and no more");
  TRY(PrepareBase(root));
  Expect(root.Find("app")->children().empty(), "nothing of a base is left in /app");
  ExpectReadsBack(root);
  return Ok{};
}

}  // namespace

std::string WithTarChecksums(std::string tar) {
  for (std::size_t at = 0; at + kTarBlockBytes <= tar.size(); at += kTarBlockBytes) {
    if (tar.compare(at + 257, 5, "ustar") != 0) continue;
    tar.replace(at + 148, 8, 8, ' ');
    const std::string_view header(&tar[at], kTarBlockBytes);
    const unsigned sum = std::accumulate(header.begin(), header.end(), 0U,
                                         [](unsigned total, unsigned char c) { return total + c; });
    tar.replace(at + 148, 6, fmt::format("{:06o}", sum));
  }
  return tar;
}

void ExpectReadsBack(const FileTree& tree) {
  std::string layer;
  Expect(static_cast<bool>(WriteErofs(tree, 0, Collect(layer))), "any tree can be written");
  const Result<NodesByPath> nodes = NodesOfErofs(Content(std::move(layer)));
  Expect(nodes && *nodes == NodesOfTree(tree), "a tree reads back as it was written");
}

/// A layer from its superblock on, less the zeros at its end. Its count of blocks is filled in.
bool FuzzErofs(std::string_view input) {
  std::string bytes = std::string(erofs::kSuperblockOffset, '\0').append(input);
  const std::size_t blocks = (bytes.size() + erofs::kBlockBytes - 1) / erofs::kBlockBytes;
  bytes.resize(blocks * erofs::kBlockBytes);
  bytes[erofs::kSuperblockOffset + 36] = static_cast<char>(blocks);
  const Content layer(std::move(bytes));
  const Result<NodesByPath> nodes = NodesOfErofs(layer);
  if (nodes) ExpectSameAsTar(layer, *nodes);
  return static_cast<bool>(nodes);
}

/// The layers of a base image, with an empty line between them: each a tar, or lines for one.
bool FuzzBaseLayers(std::string_view input) {
  return static_cast<bool>(FlattenLayers(input));
}

}  // namespace tidegate::test
