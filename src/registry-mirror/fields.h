#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tidegate {

/// A field is any bytes, after their count. Only for files that stay on this machine.
void AppendField(std::string& fields, std::string_view field);
std::optional<std::string_view> TakeField(std::string_view& fields);

}  // namespace tidegate
