#pragma once

#include "core/ecosystem.h"

namespace tidegate::pypi {

extern const EcosystemTraits kTraits;
inline constexpr Ecosystem kEcosystem(kTraits);

/// PEP 503's spelling: lower case, with each run of "-", "_" and "." as one "-".
std::string NormalizeName(std::string_view name);

}  // namespace tidegate::pypi
