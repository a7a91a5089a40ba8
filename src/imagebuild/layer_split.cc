#include "imagebuild/layer_split.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

struct SizeClass {
  std::uint64_t below_bytes;
  std::uint64_t layer_bytes;
};

/// Images' digests depend on these. A package of the last class gets a layer to itself.
constexpr std::array<SizeClass, 4> kSizeClasses = {{{limits::kMiB / 16, 4 * limits::kMiB},
                                                    {limits::kMiB / 2, 6 * limits::kMiB},
                                                    {4 * limits::kMiB, 16 * limits::kMiB},
                                                    {UINT64_MAX, 4 * limits::kMiB}}};

/// About as much as it takes in a layer.
std::uint64_t BytesOf(const FileTree& node) {
  constexpr std::uint64_t kEntryBytes = 64;
  std::uint64_t size_bytes = kEntryBytes + node.content().size();
  for (const auto& [name, child] : node.children()) size_bytes += BytesOf(child);
  return size_bytes;
}

struct Part {
  std::string path;
  /// Of the folders on the way to it, outermost first.
  std::vector<std::uint16_t> modes;
  FileTree files;
};

struct PackageParts {
  std::uint64_t hash = 0;
  std::uint64_t size_bytes = 0;
  std::vector<Part> parts;
};

std::vector<std::uint16_t> ModesOnTheWay(const FileTree& root, std::string_view path) {
  std::vector<std::uint16_t> modes;
  const FileTree* folder = &root;
  for (const std::string_view name : Words(ParentOf(path), "/")) {
    folder = folder->Find(name);
    modes.push_back(folder->mode());
  }
  return modes;
}

/// Leaves in `root` what is no package's.
std::vector<PackageParts> TakePackages(FileTree& root, const std::vector<PackagePaths>& packages) {
  std::vector<PackageParts> taken(packages.size());
  std::vector<std::pair<std::string_view, std::size_t>> owners;
  for (std::size_t i = 0; i < packages.size(); ++i) {
    taken[i].hash = std::stoull(Digest::Of(packages[i].name).Hex().substr(0, 16), nullptr, 16);
    for (const std::string& path : packages[i].paths) owners.emplace_back(path, i);
  }
  // What is nested sorts later, and must go first.
  std::ranges::sort(owners, std::greater());
  for (const auto& [path, i] : owners) {
    std::optional<FileTree> files = root.Take(path);
    if (!files) continue;
    taken[i].size_bytes += BytesOf(*files);
    taken[i].parts.push_back({std::string(path), ModesOnTheWay(root, path), *std::move(files)});
  }
  std::erase_if(taken, [](const PackageParts& package) { return package.parts.empty(); });
  return taken;
}

using Group = std::span<PackageParts>;

/// `packages` are sorted by hash, and agree in all bits above `bit`.
void Halve(Group packages, std::uint64_t limit_bytes, std::uint64_t bit,
           std::vector<Group>& groups) {
  if (packages.empty()) return;
  std::uint64_t size_bytes = 0;
  for (const PackageParts& package : packages) size_bytes += package.size_bytes;
  if (size_bytes <= limit_bytes || packages.size() == 1 || bit == 0)
    return groups.push_back(packages);
  const auto middle = std::ranges::partition_point(
      packages, [&](const PackageParts& package) { return (package.hash & bit) == 0; });
  Halve({packages.begin(), middle}, limit_bytes, bit >> 1U, groups);
  Halve({middle, packages.end()}, limit_bytes, bit >> 1U, groups);
}

std::size_t ClassOf(const PackageParts& package) {
  return std::ranges::count_if(kSizeClasses, [&](const SizeClass& size_class) {
    return package.size_bytes >= size_class.below_bytes;
  });
}

/// Doubles every limit until the groups are few enough.
std::vector<Group> GroupsOf(std::vector<PackageParts>& packages) {
  std::ranges::sort(packages, {}, [](const PackageParts& package) {
    return std::pair(ClassOf(package), package.hash);
  });
  for (std::uint64_t scale = 1;; scale *= 2) {
    std::vector<Group> groups;
    for (std::size_t i = 0; i < kSizeClasses.size(); ++i) {
      Halve(std::ranges::equal_range(packages, i, {}, ClassOf),
            scale * kSizeClasses.at(i).layer_bytes, std::uint64_t{1} << 63U, groups);
    }
    if (groups.size() < kMostLayersOfAnEcosystem) return groups;
  }
}

FileTree JoinParts(Group group) {
  std::vector<Part> parts;
  for (PackageParts& package : group) std::ranges::move(package.parts, std::back_inserter(parts));
  std::ranges::sort(parts, {}, &Part::path);
  FileTree layer;
  for (Part& part : parts) {
    // An overlay shows a folder as the topmost layer has it.
    FileTree* folder = &layer;
    for (std::size_t depth = 0; const std::string_view name : Words(ParentOf(part.path), "/")) {
      folder = &folder->MakeDirectory(name);
      folder->SetDirectoryMode(part.modes[depth++]);
    }
    folder->Put(BaseName(part.path), std::move(part.files));
  }
  return layer;
}

}  // namespace

std::vector<FileTree> SplitIntoLayers(FileTree root, const std::vector<PackagePaths>& packages) {
  std::vector<FileTree> layers;
  if (BytesOf(root) > kSizeClasses.front().layer_bytes) {
    std::vector<PackageParts> taken = TakePackages(root, packages);
    for (const Group group : GroupsOf(taken)) layers.push_back(JoinParts(group));
  }
  layers.push_back(std::move(root));
  return layers;
}

}  // namespace tidegate
