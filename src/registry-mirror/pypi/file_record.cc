#include "registry-mirror/pypi/file_record.h"

#include <array>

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

}  // namespace tidegate::pypi
