#pragma once

#include <vector>

#include "core/hash.h"
#include "core/spool.h"
#include "verifier/file_kind.h"
#include "verifier/zip.h"

namespace tidegate {

struct HashedContent {
  Content content;
  Hash sha256;
  FileKind kind = FileKind::kOther;
};

/// The checked content of each entry, in order: a slice of the archive if it is stored, else of the
/// spool. Spreads the work over the cores, so the caller must not hold a CoreSlot. However many
/// archives are unpacked at once, their buffers share one fixed budget of memory.
Result<std::vector<HashedContent>> UnpackZip(const std::vector<ZipEntry>& entries, Spool& spool);

}  // namespace tidegate
