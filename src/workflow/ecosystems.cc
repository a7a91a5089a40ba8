#include "workflow/ecosystems.h"

#include "core/debian/traits.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"

namespace tidegate {

void RegisterEcosystems() {
  for (const Ecosystem ecosystem : {npm::kEcosystem, pypi::kEcosystem, debian::kEcosystem})
    RegisterEcosystem(ecosystem);
}

}  // namespace tidegate
