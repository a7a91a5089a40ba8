#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/content.h"
#include "core/limits.h"
#include "core/package_id.h"
#include "core/survey.h"
#include "workflow/mirror/memory_cache.h"
#include "workflow/verification/carried.h"

namespace tidegate::mirror {

/// Larger archives are sent from a descriptor.
inline constexpr std::uint64_t kMostBytesInMemory = 8 * limits::kMiB;

/// What is sent: bytes, or else the descriptor through which they were hashed.
struct Payload {
  /// A descriptor weighs something too, so that a cache holds few.
  std::uint64_t Weight() const { return file ? kMostBytesInMemory : bytes.view().size(); }

  SharedBytes bytes;
  std::shared_ptr<const UniqueFd> file;
  std::uint64_t size_bytes = 0;
};

/// An archive that matched its registry's hash, is safe to unpack, and is the release that it is
/// listed as. It holds what the gate needs to know of its content, and no verdict.
struct CheckedArchive {
  Payload payload;
  Survey survey;
  /// npm: the packages inside it.
  CarriedReleases carried;
  /// Python: what its metadata names, and what it runs when the interpreter starts.
  std::vector<PackageId> dependencies;
  std::map<std::string, std::string> startup_code;
};

/// By release and hash, so an entry outlives any change of policy.
using CheckedArchives = MemoryCache<Result<CheckedArchive>>;

inline Keepable<Result<CheckedArchive>> KeptIfSound(Result<CheckedArchive> archive) {
  if (!archive) return {std::move(archive)};
  std::uint64_t weight_bytes = archive->payload.Weight();
  for (const auto& [path, code] : archive->startup_code) weight_bytes += path.size() + code.size();
  return {std::move(archive), weight_bytes, kSecondsPerHour};
}

}  // namespace tidegate::mirror
