#include "trustgraph/analysis.h"

#include <random>
#include <set>

#include "trustgraph/draft.h"
#include "trustgraph/graph_json.h"
#include "trustgraph/render/drawings.h"
#include "trustgraph/sketch.h"

namespace tidegate::test {
namespace {

std::set<std::size_t> WalkFrom(const trust::Edges& edges, trust::Nodes pending) {
  std::set<std::size_t> seen;
  while (!pending.empty()) {
    const std::size_t node = pending.back();
    pending.pop_back();
    if (seen.insert(node).second)
      pending.insert(pending.end(), edges[node].begin(), edges[node].end());
  }
  return seen;
}

TEST_CASE("TrustGraphRanksPeopleByAllThatRestsOnTheirPackages") {
  Sketch sketch(">a>shared>leaf >b>shared b>own1 b>own2");
  sketch.Maintain("leaf", {"deep"}).Maintain("own1 own2", {"busy"}).Maintain("a", {"top"});
  const JsonDocument json = Reread(ToJson(sketch.Finish()));
  CHECK(json["people"].Dump() ==
        R"([{"name":"deep","source":"registry","packages":["npm:leaf@1"],"reach":4},)"
        R"({"name":"busy","source":"registry","packages":["npm:own1@1","npm:own2@1"],"reach":3},)"
        R"({"name":"top","source":"registry","packages":["npm:a@1"],"reach":1}])");
  CHECK(json["direct"].Items().front().Dump() ==
        R"({"id":"npm:b@1","total":5,"alone":["npm:b@1","npm:own1@1","npm:own2@1"],)"
        R"("people_alone":1,"alone_with_unknown_people":1})");
  CHECK(json["summary"]["people"].Integer() == 3);
  CHECK(json["summary"]["packages_with_unknown_people"].Integer() == 2);
}

TEST_CASE("TrustGraphNeverCountsUnknownPeopleAsZeroNorADeclaredNameAsAnAccount") {
  CHECK(Reread(ToJson(Sketch(">a").Finish()))["summary"]["people"].Dump() == "null");

  Sketch sketch(">a >b");
  sketch.Maintain("a", {"ana"})["b"].people = {trust::People::Source::kArchive, {"ana"}};
  CHECK(trust::Analysis::Of(sketch.Finish()).summary.people == 2U);
}

TEST_CASE("TrustGraphReachAgreesWithPlainWalksOnRandomGraphsWithCycles") {
  for (unsigned seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::size_t size = 1 + (random() % 100);
    trust::Edges edges(size);
    for (std::size_t left = random() % (2 * size); left > 0; --left) {
      const std::size_t from = random() % size;
      edges[from].push_back(random() % size);
    }
    std::vector<trust::Nodes> starts;
    std::vector<std::size_t> counts;
    trust::Nodes roots;
    std::vector<trust::Nodes> reached_by(size);
    for (std::size_t node = 0; node < size; ++node) {
      starts.push_back({node, random() % size});
      counts.push_back(WalkFrom(edges, starts.back()).size());
      if (random() % 8 != 0) continue;
      roots.push_back(node);
      for (const std::size_t each : WalkFrom(edges, {node})) reached_by[each].push_back(node);
    }
    std::vector<std::optional<std::size_t>> sole(size);
    for (std::size_t node = 0; node < size; ++node) {
      if (reached_by[node].size() == 1) sole[node] = reached_by[node].front();
    }
    CHECK(trust::CountReachable(edges, starts) == counts);
    CHECK(trust::SoleRoots(edges, roots) == sole);
  }
}

TEST_CASE("TrustGraphHandlesACycleOfTenThousandPackages") {
  constexpr std::size_t kSize = 10'000;
  std::string chain;
  for (std::size_t i = 0; i < kSize; ++i) chain += fmt::format(">p{}", i);
  Sketch sketch(chain + ">p0");
  for (std::size_t i = 0; i < kSize; ++i)
    sketch.Maintain(fmt::format("p{}", i), {std::to_string(i)});
  const trust::Graph graph = sketch.Finish();

  const trust::Analysis analysis = trust::Analysis::Of(graph);
  CHECK(analysis.people.back().reach == kSize);
  CHECK(analysis.direct.front().people_alone == kSize);
  const std::string tree = TreeOf(graph);
  CHECK(Contains(tree, "p9999@1\n"));
  CHECK(tree.size() < 100 * kSize);
}

}  // namespace
}  // namespace tidegate::test
