#pragma once

namespace tidegate {

/// Call once, before anything is parsed and before any thread starts.
void RegisterEcosystems();

}  // namespace tidegate
