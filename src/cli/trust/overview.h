#pragma once

#include <string>

#include "trustgraph/graph.h"

namespace tidegate::cli {

/// What a reviewer should take from a graph, on about one screen.
std::string OverviewOf(const trust::Graph& graph);

}  // namespace tidegate::cli
