#include "ecosystems/plugin.h"

#include "core/toml.h"
#include "ecosystems/toy/plugin.h"
#include "support/catch.h"
#include "support/world.h"
#include "trustgraph/sbom/sbom.h"
#include "workflow/build.h"
#include "workflow/graph.h"
#include "workflow/home/home.h"
#include "workflow/vet.h"

namespace tidegate::test {
namespace {

/// The program does not have the toy, so these tests call the workflow in their own process.
struct ToyWorld : World {
  ToyWorld() {
    if (!EcosystemNamed("toy")) AddPlugin(toy::MakePlugin());
    SetPolicy("toy.registry", TomlString(toys.url()));
    Publish("kite", {"string"});
    Publish("string");
    WriteFile(project() / "toys.txt", "kite\n");
  }

  void Publish(const std::string& name, const std::vector<std::string>& needs = {}) {
    const std::string archive = "I am " + name;
    toys.Serve("/" + name + ".toy", archive);
    toys.Serve("/" + name, Json::Object({{"version", "1.0"},
                                         {"hash", IntegrityOf(archive)},
                                         {"published", 1'600'000'000},
                                         {"license", "MIT"},
                                         {"needs", needs}})
                               .Compact());
  }

  Context Open() { return *Must(OpenContext({.home = home()}, progress)); }

  /// "package rule:verdict" for each finding, or else "package", but for the runtime's.
  static std::string Summary(const Report& report) {
    std::vector<std::string> lines;
    for (const auto& [subject, row] : report.rows()) {
      if (subject.ecosystem.traits().is_system) continue;
      std::string& line = lines.emplace_back(subject.ToString());
      for (const Finding& each : row.findings)
        line += fmt::format(" {}:{}", NameOf(each.rule), NameOf(each.verdict));
    }
    if (report.error()) lines.push_back(report.error()->message());
    return Join(lines, ", ");
  }

  std::string VetOf(const PackageSource& source) {
    Context context = Open();
    return Summary(Vet(context, {source}));
  }

  HttpServer toys;
  Progress progress;
};

TEST_CASE("ToyEcosystemIsVettedByTheSameRules") {
  ToyWorld world;
  CHECK(world.VetOf({.project = world.project()}) == "toy:kite@1.0, toy:string@1.0");
  CHECK(world.VetOf({{"toy:ball"}}) == "toy:ball not-found:deny");
  CHECK(world.VetOf({{"toy:no good"}}) == "toy:no good invalid-name:deny");

  world.EnforceNameRules();
  CHECK(world.VetOf({{"toy:kite"}}) ==
        "toy:kite@1.0 unfamiliar:review, toy:string@1.0 unfamiliar:review");
  world.SetPolicy("lists.allow", R"(["toy:kite"])");
  CHECK(world.VetOf({{"toy:kite"}}) == "toy:kite@1.0, toy:string@1.0");
  world.SetPolicy("lists.deny", R"(["toy:string"])");
  CHECK_CONTAINS(world.VetOf({{"toy:kite"}}),
                 "toy:kite@1.0, toy:string unfamiliar:review denylist:deny");
}

TEST_CASE("ToyEcosystemIsBuiltDrawnAndListedBesideAnother") {
  ToyWorld world;
  world.Depend({{.name = "alpha"}});
  Context context = world.Open();
  const BuildOutcome built = Build(context, {.source = {.project = world.project()}});
  REQUIRE(ToyWorld::Summary(built.report) == "npm:alpha@1.0.0, toy:kite@1.0, toy:string@1.0");
  const Digest digest = built.image.value();

  const Image image = Must(LoadImage(context.store, digest));
  REQUIRE(image.contents.layers.size() == 3);
  CHECK(image.contents.environment.front().starts_with("PATH=/opt/toys:"));
  ExtractErofs(context.store.blobs().PathOf(image.contents.layers[2].digest),
               world.scratch("layer"));
  CHECK(Slurp(world.scratch("layer/opt/toys/string")) == "I am string");

  for (const trust::Graph& graph : {Must(GraphOfImage(context, digest.ToString())),
                                    Must(GraphOfProject(context, {.project = world.project()}))}) {
    const auto kite = std::ranges::find(graph.packages, "toy:kite@1.0", &trust::Package::Id);
    REQUIRE(kite != graph.packages.end());
    CHECK(kite->is_direct);
    CHECK(kite->license == "MIT");
    REQUIRE(kite->dependencies.size() == 1);
    CHECK(graph.packages[kite->dependencies.front()].Id() == "toy:string@1.0");
    CHECK_CONTAINS(trust::CycloneDxOf(graph).Compact(), "pkg:toy/kite@1.0");
    CHECK_CONTAINS(trust::SpdxOf(graph).Compact(), "pkg:toy/string@1.0");
  }
}

TEST_CASE("WhatABuildLearnsOfAToyReachesVet") {
  ToyWorld world;
  world.Publish("git");
  CHECK(world.VetOf({{"toy:git"}}) == "toy:git@1.0");
  Context context = world.Open();
  CHECK_FALSE(Build(context, {.source = {{"toy:git"}}}).image);
  CHECK(world.VetOf({{"toy:git"}}) == "toy:git@1.0 shadowed-command:review");
}

}  // namespace
}  // namespace tidegate::test
