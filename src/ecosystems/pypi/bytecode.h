#pragma once

#include "ecosystems/pypi/wheels.h"

namespace tidegate::pypi {

/// Adds a .pyc file to the layer for each module that compiles. Each wheel is compiled in a microVM
/// of its own, once.
Status AddBytecode(Work& work, const AdmittedSet& admitted, UnpackedSet& unpacked);

/// A layer with the same for the standard library, which Debian compiles only in a maintainer
/// script. Images on one runtime share it.
Result<Blob> StandardLibraryBytecode(Work& work, const AdmittedSet& admitted);

/// The text of the program that compiles it.
std::string_view BytecodeProgram();

}  // namespace tidegate::pypi
