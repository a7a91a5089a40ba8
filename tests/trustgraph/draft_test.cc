#include "trustgraph/draft.h"

#include "trustgraph/analysis.h"
#include "trustgraph/render/drawings.h"
#include "trustgraph/sketch.h"

namespace tidegate::test {
namespace {

TEST_CASE("TrustGraphGivesABundledPackageThePeopleOfItsCarrier") {
  Sketch sketch(">carrier>inner>innermost");
  sketch["inner"].is_bundled = sketch["innermost"].is_bundled = true;
  const trust::Analysis analysis =
      trust::Analysis::Of(sketch.Maintain("carrier", {"ana"}).Finish());
  REQUIRE(analysis.people.size() == 1);
  CHECK(analysis.people.front().packages.size() == 3);
}

TEST_CASE("TrustGraphOutlineSurvivesEvidenceAndIgnoresWhatTheImageDoesNotHold") {
  Sketch built(">a>b>a a>gone");
  built["b"].scripts = {{"install", "make"}};
  built["b"].binaries = {{"b.node", "ELF"}};
  built["b"].people = {trust::People::Source::kArchive, {"Bo"}};
  const JsonDocument outline = Reread(OutlineOf(built.Finish()));

  Sketch listed("a b");
  REQUIRE(ApplyOutline(outline.root(), listed.draft()));
  const trust::Graph graph = listed.Finish();
  CHECK(TreeOf(graph) ==
        "app\n"
        "└─ a@1\n"
        "   └─ b@1 [install script] [1 native file]\n"
        "      └─ (also a)\n");
  CHECK(graph.packages.back().people.maintainers == std::vector<std::string>{"Bo"});

  Sketch other("a");
  CHECK_FALSE(ApplyOutline(Must(JsonDocument::Parse(R"({"version":2})")).root(), other.draft()));
  const JsonDocument wild = Must(
      JsonDocument::Parse(R"({"version":1,"packages":[{"id":"npm:a@1","needs":[-1,9,"x"]},7]})"));
  CHECK(ApplyOutline(wild.root(), other.draft()));
  CHECK(other.Finish().packages.front().dependencies.empty());
}

}  // namespace
}  // namespace tidegate::test
