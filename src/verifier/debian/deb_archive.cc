#include "verifier/debian/deb_archive.h"

#include <map>
#include <optional>

#include "core/decompress.h"
#include "core/limits.h"
#include "core/tree_path.h"

namespace tidegate::debian {
namespace {

Result<std::vector<TarEntry>> SafeEntriesOf(TarListing listing) {
  using Kind = TarEntry::Kind;
  if (listing.bad_headers > 0) return Error(Code::kUnsafeArchive, "a tar file in it is damaged");
  std::vector<TarEntry> entries;
  std::map<std::string, Content> files;
  for (TarEntry& entry : listing.entries) {
    entry.path = TRY(CleanPath(entry.path).As(Code::kUnsafeArchive));
    if (entry.path.empty() || entry.kind == Kind::kOther) continue;
    if (entry.kind == Kind::kSymlink &&
        (entry.link_target.empty() || entry.link_target.size() > limits::kPathBytes)) {
      return Error(Code::kUnsafeArchive, "the link '{}' has no usable target", entry.path);
    }
    if (entry.kind == Kind::kHardLink) {
      const auto file = files.find(TRY(CleanPath(entry.link_target).As(Code::kUnsafeArchive)));
      if (file == files.end()) {
        return Error(Code::kUnsafeArchive, "'{}' is a hard link to no file in the package",
                     entry.path);
      }
      entry.kind = Kind::kFile;
      entry.content = file->second;
    }
    if (entry.kind == Kind::kFile) files[entry.path] = entry.content;
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace

Result<DebArchive> DebArchive::Inspect(const VerifiedArchive& archive, Spool& spool) {
  DebArchive deb;
  std::optional<Content> tar;
  TRY(ForEachMember(archive.bytes(), limits::kArchiveBytes,
                    [&](std::string_view name, std::string_view content) -> Status {
                      if (name.starts_with("control.tar")) deb.packed_control_ = content;
                      if (tar || !name.starts_with("data.tar")) return Ok{};
                      tar = TRY(spool.Add([&](const Sink& sink) {
                        return Decompress(content, limits::kUnpackedBytes, sink);
                      }));
                      return Ok{};
                    }));
  if (!tar) return Error(Code::kUnsafeArchive, "the package holds no data.tar");
  deb.entries_ = TRY(SafeEntriesOf(TRY(ListTar(*tar))));
  return deb;
}

Result<ControlFiles> DebArchive::ReadControl() const {
  const Content tar(TRY(DecompressToString(packed_control_, limits::kProjectFileBytes)));
  ControlFiles files;
  for (const TarEntry& entry : TRY(SafeEntriesOf(TRY(ListTar(tar))))) {
    if (entry.kind == TarEntry::Kind::kFile) files[entry.path] = TRY(entry.content.ReadAll());
  }
  return files;
}

}  // namespace tidegate::debian
