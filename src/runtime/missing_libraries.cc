#include "runtime/missing_libraries.h"

#include <elf.h>

#include <algorithm>

#include "core/text.h"
#include "core/tree_path.h"
#include "imagebuild/oci/erofs_reader.h"
#include "pipeline/layers.h"

namespace tidegate {
namespace {

/// As many of them as the file holds. It is untrusted, so there is a bound on that too.
template <typename Record>
Result<std::vector<Record>> ElfRecords(const Content& file, std::uint64_t offset,
                                       std::uint64_t count) {
  constexpr std::uint64_t kMostRecords = 256;
  if (offset >= file.size()) return std::vector<Record>();
  std::vector<Record> records(
      std::min({count, kMostRecords, (file.size() - offset) / sizeof(Record)}));
  TRY(file.ReadAt(offset,
                  {reinterpret_cast<char*>(records.data()), records.size() * sizeof(Record)}));
  return records;
}

Status AddNeededLibraries(const Change& change, std::set<std::string>& needed) {
  const Content& file = change.content;
  const auto header = TRY(ElfRecords<Elf64_Ehdr>(file, 0, 1));
  if (header.empty() || !std::equal(header[0].e_ident, header[0].e_ident + SELFMAG, ELFMAG) ||
      header[0].e_machine != EM_X86_64)
    return Ok{};
  const auto segments = TRY(ElfRecords<Elf64_Phdr>(file, header[0].e_phoff, header[0].e_phnum));
  const auto dynamic = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  // Other libraries are often plug-ins that the program does without.
  const bool is_started =
      change.path.ends_with(".node") ||
      std::ranges::count(segments, Elf64_Word{PT_INTERP}, &Elf64_Phdr::p_type) > 0;
  if (dynamic == segments.end() || !is_started) return Ok{};

  const auto entries =
      TRY(ElfRecords<Elf64_Dyn>(file, dynamic->p_offset, dynamic->p_filesz / sizeof(Elf64_Dyn)));
  const auto strings = std::ranges::find(entries, DT_STRTAB, &Elf64_Dyn::d_tag);
  if (strings == entries.end()) return Ok{};
  const Elf64_Addr address = strings->d_un.d_ptr;
  const auto holder = std::ranges::find_if(segments, [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz;
  });
  if (holder == segments.end()) return Ok{};
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag != DT_NEEDED) continue;
    const std::uint64_t offset = holder->p_offset + (address - holder->p_vaddr) + entry.d_un.d_val;
    const auto bytes = TRY(ElfRecords<char>(file, offset, limits::kFileNameBytes));
    const std::string name(bytes.begin(), std::ranges::find(bytes, '\0'));
    // The names end up in a note, which agents trust.
    constexpr std::size_t kMostNames = 1000;
    if (!name.empty() && IsAlphanumericOr(name, "._+-") && needed.size() < kMostNames)
      needed.insert(name);
  }
  return Ok{};
}

void EraseNamesIn(const FileTree& folder, std::set<std::string>& names) {
  for (const auto& [name, child] : folder.children()) {
    names.erase(name);
    EraseNamesIn(child, names);
  }
}

}  // namespace

Result<std::set<std::string>> MissingLibraries(const Store& store, const Blob& runtime,
                                               const FileTree& packages,
                                               const std::vector<Change>& changes) {
  std::set<std::string> missing;
  for (const Change& change : changes) TRY(AddNeededLibraries(change, missing));
  for (const Change& change : changes) missing.erase(std::string(BaseName(change.path)));
  EraseNamesIn(packages, missing);
  if (missing.empty()) return missing;
  const Content layer = TRY(Content::OfWholeFile(TRY(OpenLayer(store, runtime.digest))));
  TRY(WalkErofs(layer, [&](const LayerEntry& entry) -> Status {
    missing.erase(std::string(BaseName(entry.path)));
    return Ok{};
  }));
  return missing;
}

}  // namespace tidegate
