#include "verifier/conda/package_archive.h"

#include <algorithm>
#include <map>

#include "core/decompress.h"
#include "core/json_reader.h"
#include "core/limits.h"
#include "core/text.h"

namespace tidegate::conda {
namespace {

/// A ".conda" is a zip of two tars, one of which is the description. A ".tar.bz2" has both in one.
Result<std::vector<TarEntry>> ListEntries(std::string_view bytes, Spool& spool) {
  std::vector<TarEntry> entries;
  const auto list = [&](std::string_view name, std::string_view compressed) -> Status {
    if (!Contains(name, ".tar.")) return Ok{};
    const Content tar = TRY(spool.Add(
        [&](const Sink& sink) { return Decompress(compressed, limits::kUnpackedBytes, sink); }));
    std::ranges::move(TRY(PackageEntriesOf(TRY(ListTar(tar)))), std::back_inserter(entries));
    return Ok{};
  };
  TRY(bytes.starts_with("PK") ? ForEachMember(bytes, limits::kArchiveBytes, list)
                              : list(".tar.bz2", bytes));
  return entries;
}

/// Nothing in a program may move, so each C string that gets shorter is padded after its end.
std::string ReplaceInStrings(std::string bytes, std::string_view placeholder,
                             std::string_view prefix) {
  for (std::size_t at = bytes.find(placeholder); at != std::string::npos;) {
    const std::size_t end = bytes.find('\0', at);
    if (end == std::string::npos) break;
    std::string text =
        ReplaceAll(std::string_view(bytes).substr(at, end - at), placeholder, prefix);
    text.resize(end - at);
    bytes.replace(at, end - at, text);
    at = bytes.find(placeholder, end);
  }
  return bytes;
}

Status Relocate(JsonView path, const std::string& prefix, Content& content) {
  const std::string placeholder = path["prefix_placeholder"].Text();
  if (placeholder.empty()) return Ok{};
  if (placeholder.size() < prefix.size()) {
    return Error(Code::kUnsafeArchive, "'{:.200}' has no room for the folder {}",
                 path["_path"].Text(), prefix);
  }
  std::string bytes = TRY(content.ReadAll());
  content = Content(path["file_mode"].String() == "binary"
                        ? ReplaceInStrings(std::move(bytes), placeholder, prefix)
                        : ReplaceAll(bytes, placeholder, prefix));
  return Ok{};
}

}  // namespace

Result<std::vector<TarEntry>> ReadPackage(const VerifiedArchive& archive, const std::string& prefix,
                                          Spool& spool) {
  std::vector<TarEntry> entries = TRY(ListEntries(archive.bytes(), spool).As(Code::kUnsafeArchive));
  std::map<std::string_view, Content*> files;
  for (TarEntry& entry : entries) {
    if (entry.kind == TarEntry::Kind::kFile) files[entry.path] = &entry.content;
  }
  const auto listed = files.find("info/paths.json");
  if (listed == files.end() || listed->second->size() > limits::kProjectFileBytes)
    return Error(Code::kUnsafeArchive, "it has no readable info/paths.json");
  const JsonDocument paths = TRY(JsonDocument::Parse(TRY(listed->second->ReadAll()))
                                     .While("info/paths.json")
                                     .As(Code::kUnsafeArchive));
  for (const JsonView path : paths["paths"].Items()) {
    if (const auto file = files.extract(path["_path"].String().value_or("")))
      TRY(Relocate(path, prefix, *file.mapped()));
  }
  return entries;
}

}  // namespace tidegate::conda
