#pragma once

// What takes a home's space, and what may go in which order. Nothing here changes the home.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gate/home_settings.h"
#include "store/image_states.h"
#include "workflow/retention/home_files.h"

namespace tidegate {

/// The memos that only save work, as the ledger names them. All others are facts, pins, or what
/// scripts did.
inline constexpr std::string_view kCacheMemoKinds =
    "archive-index package-layer python-layer sound-layer tar-layer whole-build";

struct ImageSpace {
  ImageState state;
  /// Of the blobs that it holds in this home, and of those among them that no other image holds.
  std::uint64_t size_bytes = 0;
  std::uint64_t own_bytes = 0;
  /// Such as "tagged". Empty if it may go, or has gone.
  std::string kept_because;
  /// Whether that reason is one that `evict_irreplaceable` lifts.
  bool is_irreplaceable = false;
  /// What its eviction lets go of, in hex.
  std::vector<std::string> layers;
};

/// The memos of one kind that were saved up to a time.
struct OldMemos {
  std::string kind;
  Timestamp saved_by = 0;
};

/// One step toward the budget: an image with the layers that it was the last to hold, a cached
/// file, or memos.
struct Eviction {
  Timestamp used_at = 0;
  HomePart part = HomePart::kImages;
  std::uint64_t size_bytes = 0;
  std::vector<Path> files;
  /// Among HomeSpace::images.
  std::optional<std::size_t> image;
  std::optional<OldMemos> memos;
};

struct HomeSpace {
  /// `files` may be a little old: a blob that is not among them stays. Whatever was used at
  /// `busy_since` or later stays too.
  static Result<HomeSpace> Of(const Store& store, const std::vector<HomeFile>& files,
                              const HomeSettings& settings, Timestamp busy_since);

  /// By HomePart.
  std::array<std::uint64_t, kHomePartNames.size()> part_bytes{};
  /// The least recently used first.
  std::vector<ImageSpace> images;
  /// All that may go, in order. Each counts on those before it.
  std::vector<Eviction> evictions;
};

}  // namespace tidegate
