#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tidegate::trust {

/// `text` as an SPDX expression, if it is one over well-known licences. Packages declare all sorts
/// of things, and a single identifier that is not on SPDX's list makes a whole document invalid, so
/// anything else is to be quoted as a name.
std::optional<std::string> KnownLicenseExpression(std::string_view text);

}  // namespace tidegate::trust
