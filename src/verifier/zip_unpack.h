#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/digest.h"
#include "core/spool.h"
#include "verifier/file_kind.h"
#include "verifier/zip.h"

struct libdeflate_decompressor;

namespace tidegate {

// Two ways to read a zip entry. Both check its size and CRC, and that its deflate stream ends
// exactly where the entry does: a reader that walks local headers would take any rest for another
// entry. Both fail with Code::kUnsafeArchive.

/// Three times as fast as StreamZipEntry(), but needs room for a whole entry.
class ZipInflater {
 public:
  ZipInflater();
  /// `packed` and `unpacked` are buffers of exactly its two sizes.
  Status Inflate(const ZipEntry& entry, std::span<char> packed, std::span<char> unpacked);

 private:
  std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor_;
};

/// In constant memory. The sink never gets more than the entry's declared size.
Status StreamZipEntry(const ZipEntry& entry, const Sink& sink);

struct HashedContent {
  Content content;
  Hash sha256;
  FileKind kind = FileKind::kOther;
};

struct UnpackedZip {
  /// All entries, one after another.
  Content bytes;
  /// In the same order, as slices of those bytes.
  std::vector<HashedContent> entries;
};

/// Finds room for so many bytes, has them filled in, and gives them.
using Keeper = std::function<Result<Content>(std::uint64_t size_bytes, const Filler& fill)>;

/// Checks each entry. Spreads the work over the cores, so the caller must not hold a CoreSlot.
/// However many archives are unpacked at once, their buffers share one fixed budget of memory.
Result<UnpackedZip> UnpackZip(const std::vector<ZipEntry>& entries, const Keeper& keep);
Result<UnpackedZip> UnpackZip(const std::vector<ZipEntry>& entries, Spool& spool);

}  // namespace tidegate
