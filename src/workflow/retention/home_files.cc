#include "workflow/retention/home_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "store/database.h"
#include "store/home_folder.h"

namespace tidegate {
namespace {

/// Follows no link. What goes meanwhile is left out.
void AddFilesUnder(const Path& path, HomePart part, std::vector<HomeFile>& files) {
  constexpr std::uint64_t kBlockBytes = 512;
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return;
  if (!S_ISDIR(status.st_mode)) {
    files.push_back({path, part, static_cast<std::uint64_t>(status.st_blocks) * kBlockBytes,
                     std::max(status.st_atime, status.st_mtime)});
    return;
  }
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(path, gone), end; entry != end;
       entry.increment(gone)) {
    AddFilesUnder(entry->path(), part, files);
  }
}

HomeFile AsOneFile(const Path& path, HomePart part) {
  std::vector<HomeFile> inner;
  AddFilesUnder(path, part, inner);
  HomeFile whole{path, part, TotalSizeOf(inner)};
  for (const HomeFile& file : inner) whole.used_at = std::max(whole.used_at, file.used_at);
  return whole;
}

}  // namespace

Result<std::vector<HomeFile>> ListHomeFiles(const Store& store) {
  std::vector<HomeFile> files;
  for (const auto& [folder, part] : {std::pair(store.blobs().directory(), HomePart::kOtherBlobs),
                                     std::pair(store.archives().directory(), HomePart::kArchives),
                                     std::pair(store.metadata_cache(), HomePart::kMetadata)}) {
    for (const Path& entry : TRY(ListOwnEntries(folder))) AddFilesUnder(entry, part, files);
  }
  for (const auto& [folder, part] : {std::pair(store.home() / "snapshots", HomePart::kSnapshots),
                                     std::pair(store.staging(), HomePart::kTemporary)}) {
    for (const Path& entry : TRY(ListOwnEntries(folder))) files.push_back(AsOneFile(entry, part));
  }
  files.push_back(AsOneFile(store.feeds(), HomePart::kFeeds));
  files.push_back(AsOneFile(store.home() / "workspaces", HomePart::kWorkspaces));

  Database& ledger = *TRY(store.ledger().Unshared());
  const std::vector<Row> used =
      TRY(ledger.Query("SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, "
                       "pragma_freelist_count, pragma_page_size"));
  files.push_back({{}, HomePart::kLedger, static_cast<std::uint64_t>(used.front().Integer(0))});
  return files;
}

std::uint64_t TotalSizeOf(const std::vector<HomeFile>& files) {
  std::uint64_t size_bytes = 0;
  for (const HomeFile& file : files) size_bytes += file.size_bytes;
  return size_bytes;
}

}  // namespace tidegate
