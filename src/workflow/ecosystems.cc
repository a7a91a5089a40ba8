#include "workflow/ecosystems.h"

#include "core/conda/traits.h"
#include "ecosystems/debian/plugin.h"
#include "ecosystems/npm/plugin.h"
#include "ecosystems/pypi/plugin.h"

namespace tidegate {

void RegisterEcosystems() {
  // One row each. Their layers lie in this order.
  AddPlugin(npm::MakePlugin());
  AddPlugin(pypi::MakePlugin());
  AddPlugin(debian::MakePlugin());
  RegisterEcosystem(conda::kEcosystem);
}

}  // namespace tidegate
