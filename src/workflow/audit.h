#pragma once

#include <vector>

#include "workflow/context.h"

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
  /// The findings of them all.
  Report overall;
};

/// Judges every stored image by today's policy, lists and feeds. Hashes no layer.
Result<Audit> AuditImages(Context& context);

}  // namespace tidegate
