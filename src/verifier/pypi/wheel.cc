#include "verifier/pypi/wheel.h"

#include <algorithm>
#include <set>

#include "core/limits.h"
#include "core/parallel.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "verifier/executable_finder.h"
#include "verifier/pypi/identity.h"
#include "verifier/pypi/wheel_spread.h"
#include "verifier/zip_inflate.h"

namespace tidegate::pypi {
namespace {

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
  for (const std::string_view line : Words(WithoutBom(text), "\r\n")) {
    const auto [field, value] = Cut(line, ":");
    if (ToLower(field) != "wheel-version") continue;
    if (Cut(Trim(value), ".").first == "1") return Ok{};
    return Error(Code::kUnsafeArchive, "its Wheel-Version is {:.20}, and only 1.x is known",
                 Trim(value));
  }
  return Error(Code::kUnsafeArchive, "it has no WHEEL file with a Wheel-Version");
}

}  // namespace

Status Wheel::Read(const Content& zip, Spool& spool) {
  WheelListing listing = TRY(ListWheel(zip, release_));
  TRY(CheckWheelVersion(TRY(ReadDistInfoFile(listing, "WHEEL"))));
  entry_points_ = TRY(
      ReadEntryPoints(TRY(ReadDistInfoFile(listing, "entry_points.txt"))).As(Code::kUnsafeArchive));
  metadata_ = std::move(listing.metadata);
  dist_info_ = std::move(listing.dist_info);

  files_ = TRY(SpreadWheel(release_.package, listing.entries, spool));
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
  if (Status read = wheel.Read(zip, spool); !read) return WithNextStep(std::move(read).error());
  return wheel;
}

Result<std::string> Wheel::ReadMetadata(const VerifiedFile& file, const Release& expected) {
  Result<WheelListing> listing = ListWheel(file.content(), expected);
  if (!listing) return WithNextStep(std::move(listing).error());
  return std::move(listing->metadata);
}

}  // namespace tidegate::pypi
