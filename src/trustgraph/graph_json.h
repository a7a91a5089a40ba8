#pragma once

#include "core/json_writer.h"
#include "trustgraph/graph.h"

namespace tidegate::trust {

/// The form that docs/reference/formats.md describes, and that the web page reads.
Json ToJson(const Graph& graph);
Json ToJson(const Origin& origin);

/// As in a report, a warning is an allow.
std::string_view OutcomeName(Verdict verdict);

}  // namespace tidegate::trust
