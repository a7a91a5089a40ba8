#include "registry-mirror/pypi/release.h"

#include <set>

#include "core/digest.h"
#include "core/text.h"

namespace tidegate::pypi {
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

}  // namespace tidegate::pypi
