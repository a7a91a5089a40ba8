#pragma once

#include <string_view>

namespace tidegate {

inline constexpr std::string_view kGuestSystemPath = "/usr/local/bin:/usr/bin:/bin";
inline constexpr std::string_view kGuestHome = "HOME=/home/sandbox";
inline constexpr std::string_view kGuestLocale = "LANG=C.UTF-8";

}  // namespace tidegate
