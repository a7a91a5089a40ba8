#pragma once

// An evicted image has lost its layers and nothing else. Its record, recipes, manifest and config
// stay, so it can still be listed, searched and judged, and built again.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "store/store.h"

namespace tidegate {

/// Whether an image's recipe would give the same digest again.
struct Repeatability {
  /// Why it would not, such as "pulled". Empty if it would.
  std::string obstacle;
  /// Whose recipe.
  std::string owner;
  /// The version of tidegate that built it. Another may lay the files out differently.
  std::string builder_version;
  /// The results of its scripts, in hex. A script that ran again might give other bytes.
  std::vector<std::string> script_results;
};

struct ImageState {
  Digest digest;
  /// When it was last built or asked for by name.
  Timestamp used_at = 0;
  /// Zero if it is whole.
  Timestamp evicted_at = 0;
  bool was_promoted = false;
  Repeatability repeatability;
  /// Only List() gives these two. The blobs that it still holds are in hex.
  std::vector<std::string> tags;
  std::vector<std::string> blobs;
};

/// What retention knows of each image. It reads no evidence.
class ImageStates {
 public:
  explicit ImageStates(Database& ledger) : ledger_(ledger) {}

  /// The least recently used first.
  Result<std::vector<ImageState>> List() const;
  /// Nothing unless it is evicted.
  Result<std::optional<ImageState>> FindEvicted(const Digest& image) const;
  Result<std::set<Digest>> Evicted() const;

  Status NoteUse(const Digest& image) const;
  Status NotePromotion(const Digest& image) const;
  Status Note(const Digest& image, const Repeatability& repeatability) const;

  /// Makes it let go of `layers`, in hex, whose files may be removed afterwards. False if it has
  /// been used, tagged or removed since List() gave it.
  Result<bool> Evict(const ImageState& image, const std::vector<std::string>& layers) const;
  /// Compresses its evidence and recipes.
  Status Pack(const Digest& image) const;

 private:
  Database& ledger_;
};

/// Keeps an image from eviction until the descriptor closes, however its process ends.
Result<UniqueFd> MarkRunning(const Store& store, const Digest& image);
/// `folder` is from OpenBlobFolder().
bool IsRunning(const UniqueFd& folder, const Digest& image);
Result<UniqueFd> OpenBlobFolder(const Store& store);

}  // namespace tidegate
