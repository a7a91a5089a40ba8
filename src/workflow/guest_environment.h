#pragma once

#include <string_view>

namespace tidegate {

inline constexpr std::string_view kGuestSystemPath = "/usr/local/bin:/usr/bin:/bin";
inline constexpr std::string_view kGuestVenvPath = "/opt/venv/bin";
inline constexpr std::string_view kGuestVenv = "VIRTUAL_ENV=/opt/venv";
/// For builds, which start Python many times over layers that hold no bytecode.
inline constexpr std::string_view kGuestBytecodeCache = "PYTHONPYCACHEPREFIX=/tmp/bytecode";
inline constexpr std::string_view kGuestHome = "HOME=/home/sandbox";
inline constexpr std::string_view kGuestLocale = "LANG=C.UTF-8";

}  // namespace tidegate
