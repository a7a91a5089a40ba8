#pragma once

#include <vector>

#include "core/json_writer.h"
#include "trustgraph/sarif/naming_lines.h"

namespace tidegate::trust {

/// A report as a SARIF 2.1.0 log, with a result for each finding, placed in `files`.
Json SarifOf(const Report& report, const std::vector<NamingFile>& files);

}  // namespace tidegate::trust
