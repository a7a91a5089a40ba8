#pragma once

// yarn berry's checksum covers a zip that yarn makes itself, so it cannot verify the registry's
// archive. The registry's hash is borrowed on first use, and tidegate.lock holds it from then on.

#include "resolver/runtime_lock.h"
#include "workflow/npm/tree_check.h"

namespace tidegate::npm {

constexpr bool BorrowsHashes(const LockTree& tree) {
  return tree.format == LockFormat::kYarnBerry;
}

/// Gives entries the hashes that tidegate.lock already holds for them.
void ApplyBorrowedHashes(LockTree& tree);

/// Gives an entry that still has no hash the registry's, if there is one.
void BorrowHash(LockEntry& entry, const ReleaseFacts& facts);

/// Says in the report where the hashes came from.
void NoteBorrowedHashes(const LockTree& tree, const CheckedTree& checked, Report& report);

/// What tidegate.lock is to hold, once `tree` has been checked. Pins stay for as long as the
/// lockfile has their release, whether or not this build installed it.
BorrowedHashes HashesToPin(const LockTree& tree);

}  // namespace tidegate::npm
