#pragma once

#include "core/ecosystem.h"

namespace tidegate::debian {

extern const EcosystemTraits kTraits;
inline constexpr Ecosystem kEcosystem(kTraits);

}  // namespace tidegate::debian
