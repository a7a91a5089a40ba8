#include "registry-mirror/pypi/file_record.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "core/text.h"

namespace tidegate::pypi {
namespace {

using FieldSize = std::uint32_t;

constexpr std::array kRequiredFields = {&FileRecord::filename, &FileRecord::url,
                                        &FileRecord::sha256, &FileRecord::uploaded,
                                        &FileRecord::requires_python};
/// Each follows a byte that says whether it is there.
constexpr std::array kOptionalFields = {&FileRecord::yanked, &FileRecord::metadata_sha256};

}  // namespace

void AppendField(std::string& fields, std::string_view field) {
  const auto size =
      std::bit_cast<std::array<char, sizeof(FieldSize)>>(static_cast<FieldSize>(field.size()));
  fields.append(size.data(), size.size()).append(field);
}

std::optional<std::string_view> TakeField(std::string_view& fields) {
  FieldSize size = 0;
  if (fields.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, fields.data(), sizeof size);
  if (fields.size() - sizeof size < size) return std::nullopt;
  const std::string_view field = fields.substr(sizeof size, size);
  fields.remove_prefix(sizeof size + size);
  return field;
}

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
