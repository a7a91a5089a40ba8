#include "ecosystems/pypi/file_choice.h"

#include <algorithm>

namespace tidegate::pypi {
namespace {

bool ListsHashOf(const LockedPackage& lock, const IndexFile& file) {
  return file.sha256 && std::ranges::any_of(lock.hashes, [&](const Hash& hash) {
           return file.sha256->Accepts(hash);
         });
}

}  // namespace

FileChooser::FileChooser(const Target& target)
    : target_(target), tags_(target), python_(*Version::Parse(target.python_version)) {}

bool FileChooser::Runs(std::string_view requires_python) const {
  const std::optional<SpecifierSet> specifier = SpecifierSet::ParsePublished(requires_python);
  return !specifier || AdmitsPython(*specifier, python_);
}

std::vector<const IndexFile*> FileChooser::Installable(const IndexRelease& release) const {
  using Merit = std::tuple<bool, bool, std::optional<WheelTags::Rank>, std::string_view>;
  std::multimap<Merit, const IndexFile*> ranked;
  for (const IndexFile& file : release.files()) {
    const std::optional<WheelTags::Rank> rank = tags_.RankOf(file.filename);
    if ((IsWheel(file) && !rank) || !Runs(file.requires_python)) continue;
    ranked.emplace(Merit(file.yanked.has_value(), !rank, rank, file.filename), &file);
  }
  std::vector<const IndexFile*> files;
  files.reserve(ranked.size());
  for (const auto& [merit, file] : ranked) files.push_back(file);
  return files;
}

Offer FileChooser::OfferOf(const IndexRelease& release) const {
  // A release's files nearly always agree on it.
  std::pair<std::string_view, bool> last_python("", true);
  const auto is_installable = [&](const FileRecord& file) {
    if (file.requires_python != last_python.first)
      last_python = {file.requires_python, Runs(file.requires_python)};
    return last_python.second && (!file.filename.ends_with(".whl") || tags_.RankOf(file.filename));
  };
  if (release.FindFile(
          [&](const FileRecord& file) { return !file.yanked && is_installable(file); }))
    return {release.version()};
  if (release.FindFile([&](const FileRecord& file) { return file.yanked && is_installable(file); }))
    return {.version = release.version(), .is_yanked = true};
  return {.version = release.version(), .obstacle = Obstacle(release)};
}

std::string FileChooser::Obstacle(const IndexRelease& release) const {
  std::string_view admitted;
  const auto excludes_target = [&](const FileRecord& file) {
    return std::exchange(admitted, file.requires_python) != file.requires_python &&
           !Runs(file.requires_python);
  };
  if (const std::optional<FileRecord> file = release.FindFile(excludes_target))
    return fmt::format("needs Python {:.100}", file->requires_python);
  return fmt::format("has no source archive, and no wheel for Python {} on {} {}",
                     target_.python_version, target_.os, target_.cpu);
}

Result<const IndexFile*> FileChooser::Pinned(const IndexRelease& release,
                                             const LockedPackage& lock) const {
  const bool pins_sha256 =
      std::ranges::count(lock.hashes, HashAlgorithm::kSha256, &Hash::algorithm) > 0;
  const std::vector<const IndexFile*> files = Installable(release);
  for (const IndexFile* file : files) {
    const bool is_named = std::ranges::count(lock.filenames, file->filename) > 0;
    if (!pins_sha256 || !file->sha256) {
      // Only the bytes can tell, once they are fetched.
      if (is_named || lock.filenames.empty()) return file;
    } else if (ListsHashOf(lock, *file)) {
      return file;
    } else if (is_named) {
      return Error(Code::kIntegrity,
                   "the index lists {} with sha256 {}, which the lockfile does not pin",
                   file->filename, file->sha256->hashes().front().Hex())
          .Hint("find out who changed the lockfile or the index");
    }
  }
  if (files.empty()) {
    return Error(Code::kUnavailable, "it {}", Obstacle(release))
        .Hint("pin a version that supports the image's Python");
  }
  if (lock.filenames.empty() &&
      std::ranges::none_of(release.files(), [&](auto& file) { return ListsHashOf(lock, file); })) {
    return Error(Code::kIntegrity, "no file of it in the index has a hash that the lockfile pins")
        .Hint("find out who changed the lockfile or the index");
  }
  return Error(Code::kUnavailable,
               "the lockfile pins none of its files for Python {} on {} {}, such as {}",
               target_.python_version, target_.os, target_.cpu, files.front()->filename)
      .Hint("lock the project again for that platform");
}

}  // namespace tidegate::pypi
