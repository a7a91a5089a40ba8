#pragma once

#include <cstdint>
#include <memory>

#include "core/atomic_file.h"
#include "store/audit_log.h"
#include "store/blob_store.h"
#include "store/image_index.h"
#include "store/memos.h"
#include "store/reviews.h"
#include "store/sightings.h"

namespace tidegate {

/// $TIDEGATE_HOME, else tidegate in the XDG data folder.
Result<Path> DefaultHome();

/// All that tidegate keeps in its home. Any number of threads and processes may use one at once.
///
/// A kill at any moment leaves it sound, because files are staged and then renamed, and the ledger
/// names a blob only after it is durable. At worst something unused is left for the collector.
class Store {
 public:
  static Result<Store> Open(const Path& home);

  const Path& home() const { return home_; }
  /// For files being written. On the same filesystem as the rest.
  Path staging() const { return home_ / "tmp"; }
  /// For upstream documents, which can always be fetched again.
  Path metadata_cache() const { return home_ / "metadata"; }

  Path feeds() const { return home_ / "feeds"; }

  BlobStore blobs() const { return {home_ / "blobs/sha256", staging(), shared_blobs_}; }
  /// From now on, a blob that is not in this home is sought there.
  void ShareBlobs(std::shared_ptr<SharedBlobs> shared) { shared_blobs_ = std::move(shared); }
  /// Null unless the home is one of a fleet.
  SharedBlobs* shared_blobs() const { return shared_blobs_.get(); }
  ArchiveCache archives() const { return {home_ / "archives", staging()}; }
  ImageIndex images() const { return ImageIndex(*ledger_); }
  Memos memos() const { return Memos(*ledger_); }
  Reviews reviews() const { return Reviews(*ledger_); }
  Sightings sightings() const { return Sightings(*ledger_); }
  AuditLog log() const { return AuditLog(*ledger_); }
  Database& ledger() const { return *ledger_; }

  /// Keeps the collector away while the descriptor is open. Hold it from before writing or finding
  /// a file until the ledger names it, or until it is open.
  Result<UniqueFd> HoldOffCollector() const { return LockPath(staging(), LockMode::kShared); }

 private:
  explicit Store(Path home) : home_(std::move(home)) {}
  Path home_;
  std::shared_ptr<Database> ledger_;
  std::shared_ptr<SharedBlobs> shared_blobs_;
};

enum class Collect : std::uint8_t {
  /// Layers that no image uses, and files left by killed processes.
  kUnused,
  /// Also archives, metadata, script results and the guest kernel.
  kCachesToo,
};

struct Collected {
  std::size_t files = 0;
  std::uint64_t size_bytes = 0;
};

/// Waits for running builds first. A running sandbox or a mount keeps its open files. In a fleet it
/// also releases unused blobs from the registry; the count is of this home's files.
Result<Collected> CollectGarbage(const Store& store, Collect what);

}  // namespace tidegate
