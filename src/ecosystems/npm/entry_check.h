#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "pipeline/context.h"
#include "registry-mirror/npm/packument.h"
#include "resolver/npm/lock_tree.h"
#include "resolver/runtime_lock.h"
#include "verifier/verified_archive.h"

namespace tidegate::npm {

inline constexpr std::string_view kTamperHint =
    "find out who changed this entry, and restore it from version control";

Subject SubjectOf(const LockEntry& entry);

/// Reports what is wrong with where an entry comes from or what it is called, and judges a bundled
/// one by the lists. Gives the release of an entry that is to come from the registry. With
/// `asking`, the registry may confirm a URL of an unknown form.
std::optional<Release> CheckOrigin(const Admission& admission, const LockEntry& entry,
                                   Report& report, Context* asking = nullptr);

/// No findings and no release unless the entry has a valid name and a pinned source.
Judged<AdmittedRelease> AdmitSource(const Admission& admission, const LockEntry& entry);

/// Reports a registry entry that has no usable hash.
void CheckHasHash(const Admission& admission, const LockEntry& entry, LockFormat format,
                  Report& report);

/// Reports a hash of the entry's that the registry contradicts, and gives what its archive must
/// match: the lockfile's hash, then the registry's.
std::vector<Pin> CheckPins(const Admission& admission, const LockEntry& entry, LockFormat format,
                           const ReleaseFacts& facts, Report& report);

/// Reports a registry entry that cannot run on the target.
void CheckPlatform(const Admission& admission, const LockEntry& entry, const Target& target,
                   Report& report);

/// Reports a finding about an entry.
void Flag(const Admission& admission, const LockEntry& entry, Rule rule, std::string message,
          std::string_view next_step, Report& report);

constexpr bool BorrowsHashes(const LockTree& tree) {
  return tree.format == LockFormat::kYarnBerry;
}

/// Gives entries the hashes that tidegate.lock already holds for them.
void ApplyBorrowedHashes(LockTree& tree);

/// Gives an entry that still has no hash the registry's, if there is one.
void BorrowHash(LockEntry& entry, const ReleaseFacts& facts);

/// What tidegate.lock is to hold, once `tree` has been checked. Pins stay for as long as the
/// lockfile has their release, whether or not this build installed it.
BorrowedHashes HashesToPin(const LockTree& tree);

}  // namespace tidegate::npm
