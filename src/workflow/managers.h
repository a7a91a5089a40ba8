#pragma once

// The package managers in an image. One that tidegate.lock pins is a package like any other, and
// its refusal blocks. One that is not pinned yet is left out, with a note, if it cannot be had.

#include <string_view>
#include <vector>

#include "workflow/project.h"

namespace tidegate {

/// Chooses the project's managers, has them admitted, and gives their pins to its toolchain.
Result<std::vector<Manager>> AdmitManagers(const OpenedProject& project, const Target& target);

/// Lays them out as one layer, which images with the same managers share. `others` are the
/// rest of the image.
Result<Installed> InstallManagers(std::vector<Manager> managers,
                                  const std::vector<Installed>& others);

/// Only those that tidegate.lock pins, for a command that builds nothing.
Result<std::vector<Manager>> PinnedManagers(const OpenedProject& project, const Target& target);

void AddToGraph(const std::vector<Manager>& managers, trust::Draft& graph);

}  // namespace tidegate
