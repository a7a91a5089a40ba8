#include "trustgraph/diff.h"

#include "core/debian/traits.h"
#include "core/digest.h"
#include "support/npm_registry.h"
#include "trustgraph/render/diff_text.h"
#include "trustgraph/sketch.h"

namespace tidegate::test {
namespace {

trust::Diff DiffOf(Sketch& from, Sketch& to) {
  return Compare(from.Finish("old"), to.Finish("new"));
}

TEST_CASE("TrustDiffListsGainsFirstAndKeepsWhatABumpCarriesAlongOutOfThem") {
  Sketch from(">kept@1 >parser@1 >dropped");
  Sketch to(">kept@2 >parser@2>fresh");
  for (trust::Package* kept : {&from["kept@1"], &to["kept@2"]}) {
    kept->scripts = {{"install", "make"}};
    kept->binaries = {{"kept.node", "ELF"}};
    kept->findings = {{"deprecated", Verdict::kWarn, "in " + kept->subject.version}};
  }
  from["dropped"].scripts = {{"install", "true"}};
  to["parser@2"].scripts = {{"preinstall", "node setup.js"}};
  to["parser@2"].findings = {{"new-script", Verdict::kReview, "it had none"}};
  to["fresh"].binaries = {{"test/data.png", "ELF"}};
  from.Maintain("kept@1 parser@1", {"ana"}).Maintain("dropped", {"bo"});
  to.Maintain("kept@2", {"ana"}).Maintain("parser@2 fresh", {"ana", "mal"});

  const trust::Diff diff = DiffOf(from, to);
  CHECK(TextOf(diff) == R"(old → new
1 package added, 2 changed, 1 removed. New: 1 finding, 1 install script, 1 native file, 1 person. The gate's verdict on the result is review.

New findings (1)
  npm:parser@2  [review] new-script: it had none

New install scripts (1)
  npm:parser@2  preinstall: node setup.js

New native files (1)
  npm:fresh@1  test/data.png (ELF)

New people (1)
  mal  npm:fresh@1, npm:parser@2

Packages added (1)
  npm:fresh@1

Packages changed (2)
  npm:kept    1 → 2
  npm:parser  1 → 2

Packages removed (1)
  npm:dropped@1

Install scripts gone (1)
  npm:dropped@1  install: true

People gone (1)
  bo  npm:dropped@1
)");
  const JsonDocument json = Reread(ToJson(diff));
  CHECK(json["people"].Dump() == R"({"gained":["mal"],"lost":["bo"]})");
  CHECK(json["scripts"]["gained"].Dump() ==
        R"([{"package":"npm:parser@2","text":"preinstall: node setup.js"}])");
}

TEST_CASE("TrustDiffIsLoudAboutOneVersionWithTwoHashes") {
  Sketch from(">a >stronger");
  Sketch to(">a >stronger");
  from["a"].integrity = IntegrityOf("honest");
  to["a"].integrity = IntegrityOf("swapped");
  from["stronger"].integrity = "sha1-" + Hash::Of(HashAlgorithm::kSha1, "same").Base64();
  to["stronger"].integrity = IntegrityOf("same");

  const trust::Diff diff = DiffOf(from, to);
  CHECK(Reread(ToJson(diff))["packages"]["changed"].Dump() ==
        R"([{"ecosystem":"npm","name":"a","from":["1"],"to":["1"],"hash_changed":true}])");
  CHECK_CONTAINS(TextOf(diff), "New: 1 altered archive.\n\nSAME VERSION, DIFFERENT HASH (1)\n");
}

TEST_CASE("TrustDiffIsLoudAboutAPinThatAdmitsMore") {
  Sketch from(">added >weaker");
  Sketch to(">added >weaker");
  from["added"].integrity = from["weaker"].integrity = IntegrityOf("honest");
  to["added"].integrity = IntegrityOf("honest") + " " + IntegrityOf("swapped");
  to["weaker"].integrity = "sha1-" + Hash::Of(HashAlgorithm::kSha1, "swapped").Base64();
  CHECK(DiffOf(from, to).rehashed.size() == 2);
}

TEST_CASE("TrustDiffDoesNotTakeWhatItCouldNotSeeForALoss") {
  Sketch from(">a@1");
  Sketch to(">a@2");
  from.Maintain("a@1", {"ana"})["a@1"].scripts = {{"install", "make"}};
  from["a@1"].findings = {{"dropped-entry", Verdict::kWarn, "a link"}};
  to["a@2"].is_examined = false;

  const trust::Diff diff = DiffOf(from, to);
  CHECK(diff.scripts.lost.empty());
  CHECK(diff.findings.lost.empty());
  CHECK(diff.people_lost.empty());
  CHECK_CONTAINS(TextOf(diff), "native files are unknown (1)\n  npm:a@2\n");
  CHECK_CONTAINS(TextOf(diff), "The people behind 1 new release are unknown.");
}

TEST_CASE("TrustDiffLeavesOutARuntimeThatOnlyOneSideHas") {
  Sketch from(">a");
  Sketch to(">a");
  to.draft().Add({debian::kEcosystem, "bash", "5"}).is_runtime = true;
  CHECK(TextOf(DiffOf(from, to)) ==
        "old → new\nNothing changed.\n\nOnly one side pins a runtime, so it is left out.\n");
}

TEST_CASE("TrustDiffInMarkdownFitsAComment") {
  Sketch from;
  Sketch to;
  for (int i = 0; i < 1000; ++i) {
    const std::string name = fmt::format("package-{}", i);
    to.Maintain(name, {name})[name].scripts = {{"install", std::string(500, 'x')}};
  }
  const std::string markdown = MarkdownOf(DiffOf(from, to));
  CHECK(markdown.size() <= trust::kMostMarkdownBytes);
  CHECK(Contains(markdown, "<summary>Packages added (1000)</summary>"));
  CHECK(Contains(markdown, " more; `--json` lists them all\n"));
}

TEST_CASE("TrustDiffShowsAScriptThatABundledPackageGainsAtTheSameVersion") {
  Sketch from(">carrier@1>inner");
  Sketch to(">carrier@2>inner");
  from["inner"].is_bundled = true;
  to["inner"].is_bundled = true;
  to["inner"].scripts = {{"postinstall", "node x.js"}};
  CHECK(DiffOf(from, to).scripts.gained.size() == 1);
}

TEST_CASE("TrustDiffCallsNothingGoneThatResolutionNeverReached") {
  Sketch from(">a@1>b");
  from["b"].scripts = {{"install", "make"}};
  trust::Graph refused = Sketch(">a@2").Finish("new");
  refused.is_whole = false;
  const trust::Diff diff = Compare(from.Finish("old"), refused);
  CHECK(diff.removed.empty());
  CHECK(diff.scripts.lost.empty());
}

}  // namespace
}  // namespace tidegate::test
