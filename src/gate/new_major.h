#pragma once

#include <string_view>

namespace tidegate {

/// The `detail` of a new-executable finding that only warns because its release starts a major
/// version. An image's evidence keeps it, so that the image is judged as its build was.
inline constexpr std::string_view kInNewMajor = "new-major";

}  // namespace tidegate
