#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "trustgraph/graph.h"

namespace tidegate::trust {

struct DrawingOptions {
  /// How many levels of a tree to show; zero for all.
  std::size_t depth = 0;
  /// Whether to draw the runtime's packages one by one.
  bool with_runtime = false;
};

/// For a terminal. Each package is drawn once, at the end of a shortest way to it.
std::string TreeOf(const Graph& graph, const DrawingOptions& options = {});

/// For Graphviz.
std::string DotOf(const Graph& graph, const DrawingOptions& options = {});

/// What a reviewer should notice about a package, such as "deny: malware" or "install script".
std::vector<std::string> MarksOf(const Package& package);

/// "express@4.21.2", with the ecosystem only if the graph's own packages have several.
class Labeller {
 public:
  explicit Labeller(const Graph& graph);
  std::string operator()(const Package& package) const;

 private:
  bool is_mixed_ = false;
};

}  // namespace tidegate::trust
