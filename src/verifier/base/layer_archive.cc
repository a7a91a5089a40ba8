#include "verifier/base/layer_archive.h"

#include <algorithm>

#include "core/decompress.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

Result<std::vector<TarEntry>> CleanEntriesOf(TarListing listing) {
  using Kind = TarEntry::Kind;
  if (listing.bad_headers > 0) return Error(Code::kUnsafeArchive, "its tar data is damaged");
  for (TarEntry& entry : listing.entries) {
    entry.path = TRY(CleanPath(entry.path));
    if (entry.kind == Kind::kHardLink) entry.link_target = TRY(CleanPath(entry.link_target));
    if (entry.kind == Kind::kSymlink &&
        (entry.link_target.empty() || entry.link_target.find('\0') != std::string::npos)) {
      return Error(Code::kUnsafeArchive, "the link '{:.200}' has no usable target", entry.path);
    }
    // Devices and pipes have no content, so this is a file that would silently go missing.
    if (entry.kind == Kind::kOther && entry.content.size() > 0) {
      return Error(Code::kUnsafeArchive, "'{:.200}' is sparse, or of an unknown kind", entry.path);
    }
  }
  std::erase_if(listing.entries, [](const TarEntry& entry) { return entry.path.empty(); });
  return std::move(listing.entries);
}

}  // namespace

Result<LayerArchive> LayerArchive::Inspect(const VerifiedFile& blob, const Digest& diff_id,
                                           std::uint64_t room_bytes, Spool& spool) {
  const std::uint64_t max_bytes = std::min(
      room_bytes,
      std::max(blob.content().size() * limits::kCompressionRatio, limits::kAlwaysUnpackedBytes));
  Hasher hasher;
  const Content tar = TRY(spool.Add([&](const Sink& sink) {
    return Decompress(blob.content(), max_bytes, [&](std::string_view piece) {
      hasher.Update(piece);
      return sink(piece);
    });
  }));
  if (const Digest actual(hasher.Finish()); actual != diff_id) {
    return Error(Code::kIntegrity, "the image's config gives it the diff_id {}, but it has {}",
                 diff_id.ToString(), actual.ToString());
  }
  return LayerArchive(TRY(CleanEntriesOf(TRY(ListTar(tar))).As(Code::kUnsafeArchive)), tar.size());
}

}  // namespace tidegate
