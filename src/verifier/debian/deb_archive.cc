#include "verifier/debian/deb_archive.h"

#include <optional>

#include "core/decompress.h"
#include "core/limits.h"

namespace tidegate::debian {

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
  deb.entries_ = TRY(PackageEntriesOf(TRY(ListTar(*tar))));
  return deb;
}

Result<ControlFiles> DebArchive::ReadControl() const {
  const Content tar(TRY(DecompressToString(packed_control_, limits::kProjectFileBytes)));
  ControlFiles files;
  for (const TarEntry& entry : TRY(PackageEntriesOf(TRY(ListTar(tar))))) {
    if (entry.kind == TarEntry::Kind::kFile) files[entry.path] = TRY(entry.content.ReadAll());
  }
  return files;
}

}  // namespace tidegate::debian
