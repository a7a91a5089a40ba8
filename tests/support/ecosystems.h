#pragma once

#ifndef TIDEGATE_UNIT_TESTS_ONLY
#include "workflow/ecosystems.h"
#else
#include "core/conda/traits.h"
#include "core/debian/traits.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"

namespace tidegate {

/// These builds leave out the program's own list.
inline void RegisterEcosystems() {
  for (const Ecosystem ecosystem :
       {npm::kEcosystem, pypi::kEcosystem, debian::kEcosystem, conda::kEcosystem})
    RegisterEcosystem(ecosystem);
}

}  // namespace tidegate
#endif
