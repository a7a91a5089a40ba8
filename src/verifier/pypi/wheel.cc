#include "verifier/pypi/wheel.h"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>

#include "core/limits.h"
#include "core/parallel.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "verifier/file_kind.h"
#include "verifier/pypi/identity.h"
#include "verifier/zip_unpack.h"

namespace tidegate::pypi {
namespace {

/// Whether `folder` is "NAME-VERSION" and `suffix`, for any spelling of the package's name.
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

/// Gives each file its scheme, as the wheel specification's "spread"
/// step does. Sorted by scheme and path, each once. As with pip, a link becomes a file that holds
/// its target, and empty folders vanish.
Result<std::vector<WheelFile>> SpreadWheel(const PackageId& package,
                                           const std::vector<ZipEntry>& entries,
                                           std::vector<HashedContent> contents, Spool& spool) {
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

/// A wheel whose structure and identity are checked.
struct WheelListing {
  std::vector<ZipEntry> entries;
  std::string dist_info;
  std::string metadata;
};

Result<std::string> FindDistInfo(const std::vector<ZipEntry>& entries) {
  std::set<std::string_view> folders;
  for (const ZipEntry& entry : entries) {
    const auto [top, below] = Cut(entry.path, "/");
    if (top.ends_with(".dist-info") && !below.empty()) folders.insert(top);
  }
  if (folders.size() == 1) return std::string(*folders.begin());
  return Error(Code::kUnsafeArchive, "a wheel needs one .dist-info folder, and it has {}",
               folders.size());
}

/// Empty if there is no such file.
Result<std::string> ReadDistInfoFile(const WheelListing& listing, std::string_view name) {
  const auto entry =
      std::ranges::find(listing.entries, JoinPath(listing.dist_info, name), &ZipEntry::path);
  if (entry == listing.entries.end()) return "";
  if (entry->size_bytes > limits::kManifestBytes) {
    return Error(Code::kUnsafeArchive, "its {} is larger than the limit of {}", name,
                 HumanSize(limits::kManifestBytes));
  }
  std::string text;
  TRY(StreamZipEntry(*entry, [&](std::string_view piece) {
    text += piece;
    return Ok{};
  }));
  return text;
}

Result<WheelListing> ListWheel(const Content& zip, const Release& expected) {
  const CoreSlot slot;
  WheelListing listing;
  listing.entries = TRY(ListZip(zip, limits::kUnpackedWheelBytes));
  listing.dist_info = TRY(FindDistInfo(listing.entries));
  listing.metadata = TRY(ReadDistInfoFile(listing, "METADATA"));
  TRY(CheckIdentity("METADATA", listing.metadata, expected));
  // As with pip and uv, the folder's version is not compared. Real wheels spell it in ways of their
  // own, such as "1.0_cpu", and it is METADATA that says which release this is.
  if (IsFolderOf(expected.package, listing.dist_info, ".dist-info")) return listing;
  return Error(Code::kIntegrity, "expected {}, but it holds {}", expected.ToString(),
               listing.dist_info)
      .Hint("compare the mirror's copy with the publisher's release");
}

/// The rest of WHEEL does not matter: tags come from the file's name, and purelib is platlib.
Status CheckWheelVersion(std::string_view text) {
  for (const std::string_view line : NonEmptyLines(text)) {
    const auto [field, value] = Cut(line, ":");
    if (ToLower(field) != "wheel-version") continue;
    if (Cut(Trim(value), ".").first == "1") return Ok{};
    return Error(Code::kUnsafeArchive, "its Wheel-Version is {:.20}, and only 1.x is known",
                 Trim(value));
  }
  return Error(Code::kUnsafeArchive, "it has no WHEEL file with a Wheel-Version");
}

}  // namespace

Status Wheel::Read(const Content& zip, const Keeper& keep, Spool& spool) {
  WheelListing listing = TRY(ListWheel(zip, release_));
  TRY(CheckWheelVersion(TRY(ReadDistInfoFile(listing, "WHEEL"))));
  entry_points_ = TRY(
      ReadEntryPoints(TRY(ReadDistInfoFile(listing, "entry_points.txt"))).As(Code::kUnsafeArchive));
  metadata_ = std::move(listing.metadata);
  dist_info_ = std::move(listing.dist_info);

  UnpackedZip unpacked = TRY(UnpackZip(listing.entries, keep));
  bytes_ = std::move(unpacked.bytes);
  files_ = TRY(SpreadWheel(release_.package, listing.entries, std::move(unpacked.entries), spool));
  std::erase_if(files_, [&](const WheelFile& file) {
    return file.scheme == WheelFile::Scheme::kSitePackages && ParentOf(file.path) == dist_info_ &&
           (BaseName(file.path) == "RECORD" || BaseName(file.path) == "INSTALLER");
  });
  startup_files_ = TRY(FindStartupCode(files_));
  ExecutableFinder finder;
  for (const WheelFile& file : files_) TRY(finder.Add(file.path, file.kind, file.content));
  executables_ = std::move(finder).Finish();
  return Ok{};
}

std::map<std::string, std::string> Wheel::startup_code() const {
  std::map<std::string, std::string> by_path;
  for (const auto& [path, code] : startup_files_) by_path[path] += code;
  return by_path;
}

Result<Wheel> Wheel::Inspect(const VerifiedFile& file, const Release& expected, Spool& spool) {
  return InspectBuilt(file.content(), expected, spool);
}

Result<Wheel> Wheel::InspectBuilt(const Content& zip, const Release& expected, Spool& spool) {
  Wheel wheel(expected);
  if (Status read = wheel.Read(zip, std::bind_front(&Spool::Fill, &spool), spool); !read)
    return WithNextStep(std::move(read).error());
  return wheel;
}

Result<Wheel> Wheel::Inspect(const VerifiedFile& file, const Release& expected,
                             Inflater& inflater) {
  Wheel wheel(expected);
  const Keeper keep = std::bind_front(&Inflater::Unzip, &inflater, file.hash());
  if (Status read = wheel.Read(file.content(), keep, inflater.spool()); !read)
    return WithNextStep(std::move(read).error());
  return wheel;
}

Result<std::string> Wheel::ReadMetadata(const VerifiedFile& file, const Release& expected) {
  Result<WheelListing> listing = ListWheel(file.content(), expected);
  if (!listing) return WithNextStep(std::move(listing).error());
  return std::move(listing->metadata);
}

}  // namespace tidegate::pypi
