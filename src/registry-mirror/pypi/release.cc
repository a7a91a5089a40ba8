#include "registry-mirror/pypi/release.h"

#include <array>
#include <set>

#include "core/digest.h"
#include "core/text.h"

namespace tidegate::pypi {
namespace {

constexpr std::array kRequiredFields = {&FileRecord::filename,        &FileRecord::url,
                                        &FileRecord::sha256,          &FileRecord::uploaded,
                                        &FileRecord::requires_python, &FileRecord::provenance};
/// Each follows a byte that says whether it is there.
constexpr std::array kOptionalFields = {&FileRecord::yanked, &FileRecord::metadata_sha256};

}  // namespace

void FileRecord::AppendTo(std::string& records) const {
  for (const auto member : kRequiredFields) AppendField(records, this->*member);
  for (const auto member : kOptionalFields) {
    const std::optional<std::string_view>& field = this->*member;
    records += field ? '+' : '-';
    if (field) AppendField(records, *field);
  }
}

std::optional<FileRecord> FileRecord::Take(std::string_view& records) {
  FileRecord record;
  for (const auto member : kRequiredFields) {
    const std::optional<std::string_view> field = TakeField(records);
    if (!field) return std::nullopt;
    record.*member = *field;
  }
  for (const auto member : kOptionalFields) {
    if (Consume(records, "-")) continue;
    if (Consume(records, "+")) record.*member = TakeField(records);
    if (!(record.*member)) return std::nullopt;
  }
  return record;
}

namespace {

std::optional<Integrity> Sha256Of(std::string_view hex) {
  const auto hash = Hash::FromHex(HashAlgorithm::kSha256, ToLower(hex));
  return hash ? std::optional(Integrity(*hash)) : std::nullopt;
}

IndexFile FileOf(const FileRecord& record, Url url) {
  return {.filename = std::string(record.filename),
          .url = std::move(url),
          .sha256 = Sha256Of(record.sha256),
          .uploaded = ParseTimestamp(record.uploaded),
          .yanked = std::optional<std::string>(record.yanked),
          .requires_python = std::string(record.requires_python),
          .has_metadata = record.metadata_sha256.has_value(),
          .metadata_sha256 = Sha256Of(record.metadata_sha256.value_or("")),
          .has_provenance = !record.provenance.empty()};
}

}  // namespace

const std::vector<IndexFile>& IndexRelease::files() const {
  std::call_once(parsed_->once, [&] {
    std::string_view rest = records_;
    while (const std::optional<FileRecord> record = FileRecord::Take(rest)) {
      if (Result<Url> url = Url::Parse(record->url))
        parsed_->files.push_back(FileOf(*record, *std::move(url)));
    }
  });
  return parsed_->files;
}

std::optional<FileRecord> IndexRelease::FindFile(
    const std::function<bool(const FileRecord&)>& is_wanted) const {
  std::string_view rest = records_;
  while (const std::optional<FileRecord> record = FileRecord::Take(rest)) {
    if (is_wanted(*record)) return record;
  }
  return std::nullopt;
}

std::string IndexRelease::Fingerprint() const {
  // Approvals hold this value, so its recipe must not change.
  std::set<std::string> lines;
  for (const IndexFile& file : files()) {
    lines.insert(fmt::format("{} {} {}\n", file.filename.size(), file.filename,
                             file.sha256 ? file.sha256->hashes().front().Hex() : ""));
  }
  return Digest::Of(Join(lines, "")).ToString();
}

namespace {

constexpr std::string_view kListingFormat = "tidegate-project-page-3";

}  // namespace

std::optional<Listing> Listing::Read(const SharedBytes& bytes) {
  std::string_view fields = bytes.view();
  if (TakeField(fields) != kListingFormat) return std::nullopt;
  Listing listing{.etag = std::string(TakeField(fields).value_or(""))};
  const std::optional<std::uint64_t> count = ParseUnsigned(TakeField(fields).value_or(""));
  while (!fields.empty()) {
    std::optional<Version> version = Version::Parse(TakeField(fields).value_or(""));
    const std::optional<std::string_view> records = TakeField(fields);
    if (!version || !records) return std::nullopt;
    listing.releases.emplace_back(*std::move(version), bytes, *records);
  }
  if (count != listing.releases.size()) return std::nullopt;
  return listing;
}

void ListingWriter::Add(const Version& version, const FileRecord& file) {
  if (!last_ || last_->first != version) last_ = &*releases_.try_emplace(version).first;
  file.AppendTo(file.filename.ends_with(".whl") ? last_->second.wheels : last_->second.sources);
}

std::string ListingWriter::Finish(std::string_view etag) const {
  // Growing would copy megabytes.
  constexpr std::size_t kSpareBytes = 100;
  std::size_t size_bytes = kSpareBytes + etag.size();
  for (const auto& [version, records] : releases_)
    size_bytes += kSpareBytes + records.sources.size() + records.wheels.size();
  std::string fields;
  fields.reserve(size_bytes);
  AppendField(fields, kListingFormat);
  AppendField(fields, etag);
  AppendField(fields, std::to_string(releases_.size()));
  for (const auto& [version, records] : releases_) {
    AppendField(fields, version.ToString());
    AppendField(fields, records.sources + records.wheels);
  }
  return fields;
}

}  // namespace tidegate::pypi
