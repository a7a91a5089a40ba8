#pragma once

#include "workflow/open_project.h"
#include "workflow/pypi/package_set.h"

namespace tidegate::pypi {

struct Presence {
  Release release;
  /// Each requirement on it.
  std::vector<Demand> demands;
};

/// Why the Python side of a project holds a package; nothing if it does not. Asks the index what
/// each release needs, and `report` gets what the gate says meanwhile.
std::optional<Presence> ExplainPresence(Context& context, const OpenedProject& project,
                                        std::string_view name, Report& report);

}  // namespace tidegate::pypi
