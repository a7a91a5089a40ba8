#include "verifier/npm/package_patch.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::npm {
namespace {

class PackagePatcher {
 public:
  PackagePatcher(const PackageArchive& archive, std::string_view folder)
      : archive_(archive), folder_(folder), files_(archive.files()) {}

  Result<PackageFiles> Apply(const std::vector<FileDiff>& diffs) && {
    for (const FileDiff& diff : diffs) {
      const std::string& name = diff.to.empty() ? diff.from : diff.to;
      // bun marks its own cache with such a file, which ends up in its patches.
      if (!BaseName(name).starts_with(".bun-tag-")) TRY(ApplyOne(diff).While(Abridged(name, 200)));
    }
    return std::move(files_);
  }

 private:
  /// Where a patch's path lies in the package; empty stays so.
  Result<std::string> Inside(std::string_view path) const {
    if (path.empty()) return "";
    if (!folder_.empty() && !Consume(path, folder_ + "/"))
      return Error(Code::kBadInput, "it lies outside {}", folder_);
    // Node would find anything else there in place of a dependency.
    const auto carries_it = [&](const auto& package) {
      return !package.first.empty() && path.starts_with(package.first + "/");
    };
    if (IsWithin(path, "node_modules") && std::ranges::none_of(archive_.packages(), carries_it))
      return Error(Code::kBadInput, "it lies among the package's dependencies");
    return std::string(path);
  }

  Status ApplyOne(const FileDiff& diff) {
    const std::string from = TRY(Inside(diff.from));
    const std::string to = TRY(Inside(diff.to));
    PackageFile file;
    if (!from.empty()) {
      const auto found = files_.find(from);
      if (found == files_.end()) return Error(Code::kBadInput, "the package has no such file");
      file = found->second;
      if (!diff.is_copy) files_.erase(found);
    }
    if (to.empty()) return Ok{};
    // Copies count too, or a short patch could fill any disk.
    read_bytes_ += file.content.size();
    if (read_bytes_ > limits::kArchiveBytes) {
      return Error(Code::kBadInput, "the patch changes more than {} of files",
                   HumanSize(limits::kArchiveBytes));
    }
    if (!diff.hunks.empty()) {
      std::string text = TRY(ApplyHunks(TRY(file.content.ReadAll()), diff.hunks));
      file.kind = SniffFile(std::string_view(text).substr(0, kSniffedBytes));
      file.content = Content(std::move(text));
    }
    if (diff.is_executable) file.mode = *diff.is_executable ? 0755 : 0644;
    files_.insert_or_assign(to, std::move(file));
    return Ok{};
  }

  const PackageArchive& archive_;
  const std::string folder_;
  PackageFiles files_;
  std::uint64_t read_bytes_ = 0;
};

}  // namespace

Result<PackageArchive> Patched(const PackageArchive& archive, const std::vector<FileDiff>& diffs,
                               std::string_view folder) {
  PackageArchive patched =
      TRY(archive.With(TRY(PackagePatcher(archive, folder).Apply(diffs))).As(Code::kBadInput));
  const auto are_same = [](const auto& one, const auto& other) {
    return one.first == other.first && one.second.manifest.name == other.second.manifest.name &&
           one.second.manifest.version == other.second.manifest.version;
  };
  if (std::ranges::equal(archive.packages(), patched.packages(), are_same)) return patched;
  return Error(Code::kBadInput,
               "it changes the package's name or version, or which packages it carries");
}

}  // namespace tidegate::npm
