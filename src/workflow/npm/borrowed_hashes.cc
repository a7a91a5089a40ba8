#include "workflow/npm/borrowed_hashes.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate::npm {
namespace {

std::string KeyOf(const Manifest& manifest) {
  return manifest.name + "@" + manifest.version;
}

}  // namespace

void ApplyBorrowedHashes(LockTree& tree) {
  for (auto& [path, entry] : tree.entries) {
    if (entry.kind != LockEntry::Kind::kRegistry) continue;
    const auto pinned = tree.borrowed_hashes.find(KeyOf(entry.manifest));
    if (pinned != tree.borrowed_hashes.end()) entry.integrity = pinned->second;
  }
}

void BorrowHash(LockEntry& entry, const ReleaseFacts& facts) {
  if (entry.integrity.empty() && facts.integrity) entry.integrity = facts.integrity->ToString();
}

void NoteBorrowedHashes(const LockTree& tree, const CheckedTree& checked, Report& report) {
  const auto unpinned = std::ranges::count_if(checked.admitted, [&](const AdmittedRelease& each) {
    return !tree.borrowed_hashes.contains(KeyOf(tree.entries.at(each.paths.front()).manifest));
  });
  report.Note("yarn.lock's checksums cover yarn's own zip files, so " +
              (unpinned == 0 ? "the registry's hashes that tidegate.lock pins were used."
                             : fmt::format("the registry's hash was taken for {}; a build pins "
                                           "such hashes in tidegate.lock.",
                                           Count(unpinned, "package"))));
}

BorrowedHashes HashesToPin(const LockTree& tree) {
  BorrowedHashes hashes;
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind == LockEntry::Kind::kRegistry && !entry.integrity.empty()) {
      hashes[KeyOf(entry.manifest)] = entry.integrity;
    }
  }
  return hashes;
}

}  // namespace tidegate::npm
