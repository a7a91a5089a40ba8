#pragma once

#include "workflow/pypi/wheel_supply.h"

namespace tidegate::pypi {

/// Adds a .pyc file to the layer for each module that compiles. Each wheel is compiled in a microVM
/// of its own, once.
Status AddBytecode(Work& work, UnpackedSet& unpacked);

/// A layer with the same for the standard library, which Debian compiles only in a maintainer
/// script. Images on one runtime share it.
Result<Blob> StandardLibraryBytecode(Work& work);

}  // namespace tidegate::pypi
