#include "registry-mirror/fields.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace tidegate {
namespace {

using FieldSize = std::uint32_t;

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

}  // namespace tidegate
