#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/result.h"
#include "resolver/selection.h"

namespace tidegate::pypi {

/// What becomes of the versions of an entry that is replaced by a requirement that names none.
enum class OldVersions : std::uint8_t { kDrop, kKeep };

/// The manifest's text with `requirement` added, or in the place of the one on the same package,
/// whose extras and marker it takes on. Comments, order, quotes, line endings and encoding stay.
/// An empty pyproject.toml is filled in.
/// `name` tells pyproject.toml from a requirements file. Fails with Code::kBadInput.
Result<std::string> WithRequirement(std::string_view name, std::string_view text,
                                    std::string_view requirement, const Section& section,
                                    OldVersions old_versions = OldVersions::kDrop);

}  // namespace tidegate::pypi
