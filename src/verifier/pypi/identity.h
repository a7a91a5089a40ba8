#pragma once

#include <string_view>

#include "core/package_id.h"

namespace tidegate::pypi {

/// Checks the text of a METADATA or PKG-INFO file, which errors call `filename`. Code::kIntegrity
/// if it names another release; Code::kUnsafeArchive if it names none or several.
Status CheckIdentity(std::string_view filename, std::string_view text, const Release& expected);

/// Gives the error of a malformed or ambiguous archive its hint. Others pass unchanged.
Error WithNextStep(Error error);

}  // namespace tidegate::pypi
