#pragma once

namespace tidegate {

/// Fills the table of ecosystems. The program calls it before anything else.
void RegisterEcosystems();

}  // namespace tidegate
