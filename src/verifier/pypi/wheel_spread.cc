#include "verifier/pypi/wheel_spread.h"

#include <algorithm>
#include <array>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::pypi {
namespace {

using Scheme = WheelFile::Scheme;

constexpr std::array<std::pair<std::string_view, Scheme>, 5> kDataKeys = {{
    {"purelib", Scheme::kSitePackages},
    {"platlib", Scheme::kSitePackages},
    {"scripts", Scheme::kScripts},
    {"headers", Scheme::kHeaders},
    {"data", Scheme::kData},
}};

/// Moves a file out of the wheel's .data folder, if it lies there.
Status ApplyDataKey(const PackageId& package, WheelFile& file) {
  const auto [top, below] = Cut(file.path, "/");
  if (below.empty() || !top.ends_with(".data")) return Ok{};
  // pip spreads it, and other installers leave it in place.
  if (!IsFolderOf(package, top, ".data"))
    return Error(Code::kUnsafeArchive, "'{:.200}' is a .data folder of another package", top);
  const auto [key, path] = Cut(below, "/");
  const auto* const known =
      std::ranges::find(kDataKeys, key, &std::pair<std::string_view, Scheme>::first);
  if (known == kDataKeys.end() || path.empty()) {
    return Error(Code::kUnsafeArchive,
                 "'{:.200}' is in none of purelib, platlib, scripts, headers and data", file.path);
  }
  file.scheme = known->second;
  file.path = JoinPath(file.scheme == Scheme::kHeaders ? package.name() : "", path);
  return Ok{};
}

/// Replaces the first word of "#!python", "#!pythonw" and the like. Options after it stay.
Status RewriteShebang(WheelFile& script, Spool& spool) {
  constexpr std::uint64_t kLongestLineBytes = 4096;
  const Content whole = script.content;
  const std::string head = TRY(whole.Slice(0, std::min(whole.size(), kLongestLineBytes)).ReadAll());
  if (!head.starts_with("#!python")) return Ok{};
  const std::string_view line = Cut(head, "\n").first;
  const std::string_view options =
      Trim(line.substr(std::min(line.size(), line.find_first_of(" \t"))));

  Hasher hasher;
  script.content = TRY(spool.Add([&](const Sink& sink) -> Status {
    const Sink hashed = [&](std::string_view piece) {
      hasher.Update(piece);
      return sink(piece);
    };
    TRY(hashed(fmt::format("{}{}{}", kVenvShebang, options.empty() ? "" : " ", options)));
    return whole.Slice(line.size(), whole.size() - line.size()).CopyTo(hashed);
  }));
  script.sha256 = hasher.Finish();
  return Ok{};
}

Status SortAndMerge(std::vector<WheelFile>& files) {
  const auto place = [](const WheelFile& file) { return std::tie(file.scheme, file.path); };
  std::ranges::stable_sort(files, {}, place);
  const auto clash = std::ranges::adjacent_find(files, [&](const WheelFile& a, const WheelFile& b) {
    return place(a) == place(b) && a.sha256 != b.sha256;
  });
  if (clash != files.end()) {
    return Error(Code::kUnsafeArchive, "it installs two different files as '{:.200}'", clash->path);
  }
  files.erase(std::ranges::unique(files, {}, place).begin(), files.end());
  return Ok{};
}

}  // namespace

bool IsFolderOf(const PackageId& package, std::string_view folder, std::string_view suffix) {
  if (!folder.ends_with(suffix)) return false;
  folder.remove_suffix(suffix.size());
  // Older tools left dashes in names, so the version may start at any of them.
  std::string_view name = folder;
  while (NormalizeName(name) != package.name()) {
    if (!Contains(name, "-")) return false;
    name = name.substr(0, name.rfind('-'));
  }
  return name.size() + 1 >= folder.size() || IsDigit(folder[name.size() + 1]) ||
         folder[name.size() + 1] == 'v';
}

Result<std::vector<WheelFile>> SpreadWheel(const PackageId& package,
                                           const std::vector<ZipEntry>& entries, Spool& spool) {
  std::vector<HashedContent> contents = TRY(UnpackZip(entries, spool));
  std::vector<WheelFile> files;
  files.reserve(entries.size());
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (entries[index].kind == ZipEntry::Kind::kDirectory) continue;
    WheelFile file{.path = entries[index].path,
                   .content = std::move(contents[index].content),
                   .sha256 = std::move(contents[index].sha256),
                   .is_executable = entries[index].is_executable,
                   .kind = contents[index].kind};
    TRY(ApplyDataKey(package, file));
    if (file.scheme == Scheme::kScripts) {
      file.is_executable = true;
      TRY(RewriteShebang(file, spool));
    }
    files.push_back(std::move(file));
  }
  TRY(SortAndMerge(files));
  return files;
}

}  // namespace tidegate::pypi
