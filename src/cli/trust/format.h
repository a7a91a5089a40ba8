#pragma once

#include <string>
#include <string_view>

#include "cli/invocation.h"

namespace tidegate::cli {

/// The format that --format or --json asks for, or else `usual`. `given` is empty without --format.
Result<std::string> ChooseFormat(const Invocation& invocation, const std::string& given,
                                 std::string_view usual);

}  // namespace tidegate::cli
