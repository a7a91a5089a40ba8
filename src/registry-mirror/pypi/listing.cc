#include "registry-mirror/pypi/listing.h"

#include "core/text.h"

namespace tidegate::pypi {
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
