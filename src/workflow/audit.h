#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "pipeline/context.h"

namespace tidegate {

struct AuditedImage {
  ImageRecord record;
  /// Only the rows that have findings.
  Report report;
};

struct Audit {
  std::size_t images_checked = 0;
  /// Those with a finding.
  std::vector<AuditedImage> images;
  /// Those that `run` and `mount`, which ask no registry, refuse.
  std::set<Digest> refused;
  /// The findings of them all.
  Report overall;
};

enum class AuditDepth : std::uint8_t { kRules, kThorough };

/// Judges every stored image by today's policy, lists and feeds. A thorough audit also checks its
/// signer and its bytes, and whether the registries still have its releases.
Result<Audit> AuditImages(Context& context, AuditDepth depth = AuditDepth::kRules);

// Registries take down malware, often before any feed names it. A cached listing, or the facts that
// a build kept, would go on saying that the release is there.

/// Whether this home has asked the approved registry about the package before.
bool HasCachedListing(Context& context, const PackageId& package);

/// Asks the registries afresh, which renews the cache, and returns the releases that they no longer
/// have. Sends no name that the gate denies. If one does not answer, `report` fails, or only
/// gets a note if its last answer is as recent as policy asks of cached metadata.
std::set<Release> FindWithdrawn(Context& context, const std::set<Release>& releases,
                                Report& report);

}  // namespace tidegate
