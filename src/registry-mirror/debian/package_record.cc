#include "registry-mirror/debian/package_record.h"

#include "core/debian/traits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::debian {

Stanza::Stanza(std::string_view text) {
  while (!text.empty()) {
    const auto [line, rest] = Cut(text, "\n");
    text = rest;
    const bool continues = line.starts_with(' ') || line.starts_with('\t');
    if (continues && !fields_.empty()) {
      fields_.back().second = {fields_.back().second.begin(), line.end()};
    } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      fields_.emplace_back(line.substr(0, colon), line.substr(colon + 1));
    }
  }
}

std::string_view Stanza::operator[](std::string_view name) const {
  for (const auto& [field, value] : fields_) {
    if (field == name) return Trim(value);
  }
  return {};
}

namespace {

bool IsValidFilename(std::string_view filename) {
  const Result<std::string> clean = CleanPath(filename);
  return clean && *clean == filename && !filename.empty() && IsAlphanumericOr(filename, "+-./_~");
}

std::optional<PackageRecord> RecordOf(const Stanza& stanza, Listing listing) {
  Result<PackageId> package = PackageId::Parse(kEcosystem, stanza["Package"]);
  std::optional<Hash> sha256 = Hash::FromHex(HashAlgorithm::kSha256, stanza["SHA256"]);
  const std::optional<std::uint64_t> size_bytes = ParseUnsigned(stanza["Size"]);
  if (!package || !sha256 || !size_bytes || !IsValidVersion(stanza["Version"]) ||
      !IsValidFilename(stanza["Filename"])) {
    return std::nullopt;
  }
  std::string depends(stanza["Pre-Depends"]);
  if (!depends.empty()) depends += ", ";
  depends += stanza["Depends"];
  return PackageRecord{.release = {*std::move(package), std::string(stanza["Version"])},
                       .sha256 = *std::move(sha256),
                       .size_bytes = *size_bytes,
                       .filename = std::string(stanza["Filename"]),
                       .depends = std::move(depends),
                       .recommends = std::string(stanza["Recommends"]),
                       .provides = std::string(stanza["Provides"]),
                       .source = std::string(stanza["Source"]),
                       .listing = listing};
}

}  // namespace

std::string_view CodenameOf(Suite suite) {
  return suite == Suite::kMain ? "trixie" : "trixie-security";
}

bool IsValidVersion(std::string_view version) {
  constexpr std::size_t kMaxVersionBytes = 200;
  return !version.empty() && version.size() <= kMaxVersionBytes &&
         IsAlphanumericOr(version, "+-.:~");
}

std::optional<PackageRecord> PackageRecord::FromIndex(std::string_view stanza, Listing listing) {
  return RecordOf(Stanza(stanza), listing);
}

std::string PackageRecord::Serialize() const {
  return fmt::format(
      "Package: {}\nVersion: {}\nSHA256: {}\nSize: {}\nFilename: {}\nDepends: {}\nProvides: {}\n"
      "Recommends: {}\nSource: {}\nCodename: {}\nIndex-Date: {}",
      name(), release.version, sha256.Hex(), size_bytes, filename, depends, provides,
      recommends.value_or(""), source.empty() ? name() : source, CodenameOf(listing.suite),
      listing.index_date);
}

std::optional<PackageRecord> PackageRecord::Deserialize(std::string_view text) {
  const Stanza stanza(text);
  const std::optional<std::uint64_t> date = ParseUnsigned(stanza["Index-Date"]);
  if (!date) return std::nullopt;
  const bool is_main = stanza["Codename"] == CodenameOf(Suite::kMain);
  std::optional<PackageRecord> record =
      RecordOf(stanza, {is_main ? Suite::kMain : Suite::kSecurity, static_cast<Timestamp>(*date)});
  if (record && !Contains(text, "\nRecommends:")) record->recommends.reset();
  // tidegate 0.1 kept no Source field, but Debian's pool has a folder for each source package.
  if (record && record->source.empty()) {
    const std::vector<std::string_view> parts = Split(record->filename, "/");
    constexpr std::size_t kPartsInThePool = 5;
    if (parts.size() >= kPartsInThePool) record->source = parts[parts.size() - 2];
  }
  return record;
}

}  // namespace tidegate::debian
