#include "cli/trust/trust_world.h"
#include "core/text.h"
#include "core/timestamp.h"
#include "store/database.h"

namespace tidegate::test {
namespace {

const std::vector<NpmPackage>& ShopPackages() {
  static const std::vector<NpmPackage> packages = {
      {"web", "1.0.0",
       R"("maintainers":[{"name":"Ana"}],"dependencies":{"native":"*","tiny":"*"})"},
      {"native",
       "1.0.0",
       R"("maintainers":[{"name":"bo"}],"_npmUser":{"name":"bo"},"description":"Fast","license":"MIT",)"
       R"("scripts":{"install":"make"},"dependencies":{"tiny":"*"})",
       {{"build/native.node", StandInProgram()}}},
      {"tiny"}};
  return packages;
}

void CheckShop(const Reply& graph) {
  REQUIRE(graph.status == 0);
  const JsonView web = PackageIn(graph, "npm:web@1.0.0");
  CHECK(web["direct"].IsTrue());
  CHECK(web["dependencies"].Dump() == R"(["npm:native@1.0.0","npm:tiny@1.0.0"])");
  CHECK(web["people"].Dump() == R"({"source":"archive","maintainers":["Ana"],"publisher":null})");
  CHECK(web["published"].Text() == "2020-01-01T00:00:00Z");
  const JsonView native = PackageIn(graph, "npm:native@1.0.0");
  CHECK(native["people"].Dump() ==
        R"({"source":"registry","maintainers":["bo"],"publisher":"bo"})");
  CHECK(native["scripts"].Dump() == R"([{"event":"install","command":"make"}])");
  CHECK(native["binaries"].Dump() == R"([{"path":"build/native.node","kind":"ELF"}])");
  CHECK(native["description"].Text() == "Fast");
  CHECK(PackageIn(graph, "npm:tiny@1.0.0")["people"]["source"].Text() == "unknown");

  CHECK(PackageIn(graph, "pypi:frame@1.0")["direct"].IsTrue());
  CHECK(PackageIn(graph, "pypi:frame@1.0")["dependencies"].Dump() == R"(["pypi:dates@1.0"])");
  CHECK(PackageIn(graph, "pypi:dates@1.0")["people"]["maintainers"].Dump() == R"(["Cy"])");
  CHECK(graph.json["summary"]["packages"].Integer() == 5);
  CHECK(graph.json["summary"]["direct"].Integer() == 2);
  CHECK(graph.json["summary"]["people"].Integer() == 3);
}

TEST_CASE("GraphOfAProjectAndOfItsImageAgreeAndTheImageNeedsNoNetworkOrMemos") {
  TrustWorld world;
  world.Lock(ShopPackages());
  world.Publish({.name = "frame", .requirements = {"dates"}});
  world.Publish({.name = "dates", .metadata = "Author: Cy\n"});
  world.Write("requirements.txt", "frame\n");
  CheckShop(world.Ask({"graph"}));
  CHECK_FALSE(Exists(world.project() / "tidegate.lock"));
  CHECK(world.CountImages() == 0);

  const std::string image = world.Build({"--scripts=skip", "--tag", "shop"});
  Must(Must(Database::Open(world.home() / "ledger.sqlite"))->Execute("DELETE FROM memos"));
  const std::size_t requests = world.Requests("");
  const Reply graph = world.Ask({"graph", "shop"});
  CheckShop(graph);
  CHECK(world.Requests("") == requests);
  CHECK(graph.json["subject"]["digest"].Text() == image);
  CHECK(graph.json["summary"]["runtime_packages"].Integer() > 0);
  CHECK_CONTAINS(world.Print({"graph", "shop"}),
                 "shop trusts 5 packages (2 direct) and at least 3 people");
  CHECK_CONTAINS(world.Print({"diff", "shop", "."}), "Nothing changed.");
}

TEST_CASE("GraphShowsABlockedPackageWithoutFetchingItAndLaterItsApproval") {
  TrustWorld world;
  world.Lock({{"web", "1.0.0", R"("dependencies":{"fresh":"*"})"},
              {"fresh", "1.0.0", R"("scripts":{"install":"make"})", {}, FormatTimestamp(Now())}});
  const Reply blocked = world.Ask({"graph"});
  CHECK(blocked.status == 0);
  CHECK(blocked.json["verdict"].Text() == "review");
  CHECK(blocked.RulesOf("fresh") == "too-new:review");
  CHECK_FALSE(PackageIn(blocked, "npm:fresh@1.0.0")["examined"].IsTrue());
  CHECK(PackageIn(blocked, "npm:fresh@1.0.0")["scripts"].Items().size() == 1);
  CHECK(world.Requests(NpmRegistry::ArchivePath("fresh")) == 0);

  world.Print({"review", "approve", "npm:fresh@1.0.0", "--by", "ana", "--reason", "read it"});
  const Reply approved = world.Ask({"graph"});
  CHECK(approved.json["verdict"].Text() == "allow");
  CHECK(PackageIn(approved, "npm:fresh@1.0.0")["approvals"].Items().at(0)["by"].Text() == "ana");
}

TEST_CASE("GraphOfAnImageHasTodaysFindingsAndSaysWhenItsBuildKeptNoEdges") {
  TrustWorld world;
  world.Lock(ShopPackages());
  const std::string image = world.Build({"--scripts=skip"});
  world.SetPolicy("lists.deny", R"(["npm:tiny"])");
  Must(Must(Database::Open(world.home() / "ledger.sqlite"))
           ->Execute("UPDATE images SET evidence = json_remove(evidence, '$.graph')"));

  const Reply graph = world.Ask({"graph", image});
  CHECK(PackageIn(graph, "npm:tiny@1.0.0")["verdict"].Text() == "deny");
  CHECK(graph.json["edges_known"].Bool() == false);
  CHECK_CONTAINS(world.Print({"graph", image}), "what depends on what is unknown");
}

TEST_CASE("GraphListsWhatAnArchiveCarriesUnderItsCarrier") {
  TrustWorld world;
  world.Lock({{"carrier",
               "1.0.0",
               R"("author":"Ana")",
               {{"node_modules/inner/package.json", R"({"name":"inner","version":"3.0.0"})"}}}});
  for (const std::string& target : {std::string("."), world.Build()}) {
    CHECK_CONTAINS(world.Print({"graph", target}),
                   "└─ carrier@1.0.0\n   └─ inner@3.0.0 [bundled]\n");
  }
}

TEST_CASE("ABundledCopyCannotHideItsScriptBehindTheRealRelease") {
  TrustWorld world;
  world.Lock({{"kit", "1.0.0", R"("dependencies":{"tiny":"*"})"}, {"tiny"}});
  world.Write("before.json", Slurp(world.project() / "package-lock.json"));
  world.registry().Publish(
      {"kit",
       "1.0.1",
       R"("dependencies":{"tiny":"*"},"bundleDependencies":["tiny"])",
       {{"node_modules/tiny/package.json",
         R"({"name":"tiny","version":"1.0.0","scripts":{"install":"make"}})"}}});
  world.WriteLock({{"", R"("dependencies":{"kit":"*","tiny":"*"})"},
                   {"node_modules/kit", world.registry().EntryFor("kit", "1.0.1")},
                   {"node_modules/kit/node_modules/tiny", R"("version":"1.0.0","inBundle":true)"},
                   {"node_modules/tiny", world.registry().EntryFor("tiny")}});
  CHECK(world.Ask({"diff", "before.json", "."}).json["scripts"]["gained"].Dump() ==
        R"([{"package":"npm:tiny@1.0.0","text":"install: make"}])");
}

TEST_CASE("GraphExaminesAnArchiveThatIsPinnedBySeveralHashes") {
  TrustWorld world;
  world.Lock(ShopPackages());
  world.Write("package-lock.json", ReplaceAll(Slurp(world.project() / "package-lock.json"),
                                              "sha512-", IntegrityOf("other") + " sha512-"));
  for (const std::string& target : {std::string("."), world.Build({"--scripts=skip"})}) {
    CHECK(PackageIn(world.Ask({"graph", target}), "npm:native@1.0.0")["binaries"].Items().size() ==
          1);
  }
}

TEST_CASE("DiffJudgesEachSideByItsOwnSettings") {
  TrustWorld world;
  world.Lock({{"old", "1.0.0", R"("deprecated":"use another")"}});
  const Path strict = world.scratch("strict");
  WriteFile(strict / "package-lock.json", Slurp(world.project() / "package-lock.json"));
  WriteFile(strict / "tidegate.toml", "rules.deprecated = 'deny'");
  CHECK(world.Ask({"diff", ".", strict}).json["verdict"].Text() == "deny");
  CHECK(world.Ask({"diff", strict, "."}).json["verdict"].Text() == "allow");
}

TEST_CASE("DiffOfTwoLockfilesShowsThePatchReleaseThatGainedAScript") {
  TrustWorld world;
  world.Lock(
      {{"parser", "1.0.0", R"("author":"Ana","dependencies":{"dropped":"*"})"}, {"dropped"}});
  const std::string before = Slurp(world.project() / "package-lock.json");
  world.Lock({{"parser", "1.0.1", R"("author":"Mal","scripts":{"preinstall":"node setup.js"})"}});
  world.Write("before.json", "\xEF\xBB\xBF" + before);

  const Reply diff = world.Ask({"diff", "before.json", "package-lock.json"});
  CHECK(diff.status == 0);
  CHECK(diff.json["packages"]["removed"].Dump() == R"(["npm:dropped@1.0.0"])");
  CHECK(diff.json["packages"]["changed"].Items().at(0)["to"].Dump() == R"(["1.0.1"])");
  CHECK(diff.json["scripts"]["gained"].Dump() ==
        R"([{"package":"npm:parser@1.0.1","text":"preinstall: node setup.js"}])");
  CHECK_CONTAINS(diff.json["findings"]["gained"].Dump(), "new-script");
  CHECK_CONTAINS(world.Print({"diff", "npm:parser@1.0.0", "npm:parser@1.0.1"}), "new-script");
}

TEST_CASE("GraphDiffAndSbomNameTheCauseOfBadInputAndOfWhatTheyCouldNotCheck") {
  TrustWorld world;
  world.Lock({{"web"}});
  const Reply missing = world.Ask({"diff", ".", "nowhere"});
  CHECK(missing.status == 2);
  CHECK_CONTAINS(missing.json["error"]["message"].Text(),
                 "there is no such file or folder, and no image 'nowhere'");
  CHECK(world.Ask({"graph", "--format", "dot"}).status == 2);
  CHECK(world.Ask({"sbom", "--format", "xml"}).status == 2);
  world.Write("broken.json", "{");
  CHECK(world.Ask({"diff", "broken.json", "."}).status == 2);

  world.Print({"sbom"});
  world.Lock({{"uncached"}});
  const Reply graph = world.Ask({"graph", "--offline"});
  CHECK(graph.status == 4);
  CHECK(graph.RulesOf("uncached") == "could-not-check:error");
  const ProcessOutput sbom = world.Run({"sbom", "--offline"});
  CHECK(sbom.status == 4);
  CHECK(sbom.out.empty());
}

}  // namespace
}  // namespace tidegate::test
