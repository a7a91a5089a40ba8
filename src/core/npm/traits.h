#pragma once

#include "core/ecosystem.h"

namespace tidegate::npm {

extern const EcosystemTraits kTraits;
inline constexpr Ecosystem kEcosystem(kTraits);

}  // namespace tidegate::npm
