#include "store/store.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "core/process.h"
#include "store/database.h"
#include "store/home_folder.h"
#include "store/ledger.h"
#include "store/postgres_ledger.h"
#include "store/shared_blobs.h"

namespace tidegate {
namespace {

Status RemoveAll(const Path& path, Collected& collected) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return Ok{};
  if (S_ISDIR(status.st_mode)) {
    for (const Path& entry : TRY(ListDirectory(path))) TRY(RemoveAll(entry, collected));
  } else {
    ++collected.files;
    collected.size_bytes += status.st_size;
  }
  if (std::remove(path.c_str()) != 0) return Error::FromErrno("remove " + path.string());
  return Ok{};
}

}  // namespace

Result<Path> DefaultHome() {
  if (const auto home = GetEnv("TIDEGATE_HOME")) return std::filesystem::absolute(*home);
  if (const auto data = GetEnv("XDG_DATA_HOME"); data && data->starts_with('/')) {
    return Path(*data) / "tidegate";
  }
  if (const auto user_home = GetEnv("HOME")) return Path(*user_home) / ".local/share/tidegate";
  return Error(Code::kBadInput, "there is nowhere to keep tidegate's files")
      .Hint("set TIDEGATE_HOME to a folder");
}

Result<Store> Store::Open(const Path& home) {
  Store store(home);
  // Private packages and policy lie here.
  TRY(MakePrivateFolder(home));
  CloseToOthers(home);
  if (const auto url = TRY(postgres::DatabaseUrl::Find(home))) {
    store.ledger_ = postgres::OpenDatabase(*url, home);
    TRY(postgres::UpdateSchema(*store.ledger_));
  } else {
    store.ledger_ = TRY(OpenOwnLedger(home));
  }
  TRY(MakePrivateFolder(store.staging()));
  // Only now, since this folder is the sign that the home has had a ledger.
  TRY(MakePrivateFolder(store.blobs().directory()));
  return store;
}

Result<Collected> CollectGarbage(const Store& store, Collect what) {
  const UniqueFd lock = TRY(LockPath(store.staging(), LockMode::kExclusive));
  std::set<std::string> kept;
  const auto keep = [&](const std::vector<std::string>& blobs) {
    kept.insert(blobs.begin(), blobs.end());
  };
  keep(TRY(store.images().Blobs()));

  // The ledger need only be read, so that this works on a full disk. A memo of a missing blob is a
  // miss.
  std::vector<Path> doomed = TRY(ListOwnEntries(store.staging()));
  if (what == Collect::kCachesToo) {
    for (const Path& cache :
         {store.archives().directory(), store.metadata_cache(), store.home() / "snapshots"}) {
      std::ranges::copy(TRY(ListOwnEntries(cache)), std::back_inserter(doomed));
    }
  } else {
    keep(TRY(store.memos().BlobsOf(MemoKind::kGuestKernel)));
    keep(TRY(store.memos().BlobsOf(MemoKind::kScriptResult)));
    keep(TRY(store.memos().BlobsOf(MemoKind::kStdlibBytecode)));
  }
  const SharedBlobs* shared = store.shared_blobs();
  // In a fleet the home's copy is only a cache, provided that the registry has the blob.
  const auto is_mere_copy = [&](const Path& blob) {
    const Result<Digest> digest = Digest::Parse("sha256:" + blob.filename().string());
    return what == Collect::kCachesToo && shared != nullptr && digest && shared->Share(*digest);
  };
  for (Path& blob : TRY(ListOwnEntries(store.blobs().directory()))) {
    if (!kept.contains(blob.filename()) || is_mere_copy(blob)) doomed.push_back(std::move(blob));
  }

  Collected collected;
  for (const Path& path : doomed) TRY(RemoveAll(path, collected));
  // Last, and if it can, since the disk may still be full.
  if (what == Collect::kCachesToo)
    std::ignore = store.ledger().Execute("DELETE FROM memos WHERE kind = 'archive-index'");
  if (shared != nullptr) TRY(shared->ReleaseAllBut(kept));
  return collected;
}

}  // namespace tidegate
