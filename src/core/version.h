#pragma once

#include <string_view>

namespace tidegate {

std::string_view ProductVersion();

}  // namespace tidegate
