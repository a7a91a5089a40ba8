#pragma once

#include "core/ecosystem.h"

namespace tidegate::conda {

extern const EcosystemTraits kTraits;
inline constexpr Ecosystem kEcosystem{kTraits};

}  // namespace tidegate::conda
