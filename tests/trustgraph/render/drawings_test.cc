#include "trustgraph/render/drawings.h"

#include "trustgraph/sketch.h"

namespace tidegate::test {
namespace {

TEST_CASE("TrustGraphTreeShowsEachPackageOnceAtItsShortestPath") {
  const trust::Graph graph = Sketch(">a>b>c>d >z>c stray").Finish();
  CHECK(TreeOf(graph) ==
        "app\n"
        "├─ a@1\n"
        "│  └─ b@1\n"
        "│     └─ (also c)\n"
        "└─ z@1\n"
        "   └─ c@1\n"
        "      └─ d@1\n"
        "\nReached from no direct dependency\n"
        "└─ stray@1\n");
  CHECK_CONTAINS(TreeOf(graph, {.depth = 1}), "├─ a@1 (+1 below)\n└─ z@1 (+2 below)\n");
}

}  // namespace
}  // namespace tidegate::test
