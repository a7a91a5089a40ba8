#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "resolver/debian/spec.h"

namespace tidegate::debian {

/// The bytes of a tidegate.toml, which may be empty, with `specs` among its `[runtime] packages`.
/// One with a version replaces an entry of its name; one with none leaves that as it is.
Result<std::string> WithPackages(std::string_view settings, const std::vector<Spec>& specs);

}  // namespace tidegate::debian
