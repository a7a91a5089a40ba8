#pragma once

#include "core/json_writer.h"
#include "trustgraph/graph.h"

namespace tidegate::trust {

/// Bills of materials in CycloneDX 1.6 and SPDX 2.3. They hold no verdict, tag, host or time of
/// making, so the same image gives the same bytes.
Json CycloneDxOf(const Graph& graph);
Json SpdxOf(const Graph& graph);

}  // namespace tidegate::trust
