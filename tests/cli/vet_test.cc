#include "core/text.h"
#include "core/timestamp.h"
#include "support/catch.h"
#include "support/outside_data.h"
#include "support/pypi_index.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

std::string DaysAgo(double days) {
  return FormatTimestamp(Now() - static_cast<Timestamp>(days * kSecondsPerDay));
}

std::string VersionOf(const Reply& reply, std::string_view name) {
  for (const JsonView package : reply.json["packages"].Items()) {
    if (package["name"].String() == name) return package["version"].Text();
  }
  return "no row";
}

TEST_CASE("VetNamesTheLikelyIntentWithoutAnyRequest") {
  World world;
  world.EnforceNameRules();
  const Reply reply = world.Ask({"vet", "--names-only", "npm:expresss", "npm:express"});
  CHECK(reply.status == 3);
  CHECK(reply.RulesOf("expresss") == "lookalike:review unfamiliar:review");
  CHECK(reply.FindingOf("expresss")["suggestion"].Text() == "express");
  CHECK(reply.RulesOf("express").empty());
  CHECK(reply.json["lists"]["built_in_only"].IsTrue());
  CHECK(world.registry().server().connections() == 0);
}

TEST_CASE("NameThatLocalListsDenyCausesNoRequest") {
  World world;
  world.EnforceNameRules();
  world.SetPolicy("lists.deny", R"(["pypi:Banned_Name"])");
  world.Depend({{"crossenv"}});
  const Reply reply =
      world.Ask({"vet", "npm:crossenv", "npm:unused-imports", "npm:flatmap-stream",
                 "npm:ua-parser-js@0.7.29", "pypi:cv2", "pypi:colourama", "pypi:banned.name"});
  CHECK(reply.status == 1);
  CHECK(reply.RulesOf("crossenv").starts_with("known-typo:deny"));
  CHECK(reply.RulesOf("unused-imports").starts_with("hallucinated:deny"));
  CHECK(reply.FindingOf("cv2")["suggestion"].Text() == "opencv-python");
  CHECK_CONTAINS(reply.RulesOf("banned-name"), "denylist:deny");
  CHECK(world.Ask({"build"}).status == 1);
  CHECK(world.registry().server().connections() == 0);
  CHECK(world.Ask({"review"}).json["waiting"].Items().empty());
}

TEST_CASE("NoHallucinatedNameIsAllowedEvenIfTheRegistryServesIt") {
  const auto table = OutsideData("names/hallucinated.tsv");
  if (!table) return;
  World world;
  world.EnforceNameRules();
  PypiIndex index(world.registry().server());
  const std::string rows = Slurp(*table);
  std::string specs;
  for (const std::string_view row : Words(Cut(rows, "\n").second, "\n")) {
    const std::vector<std::string_view> columns = Split(row, "\t");
    const std::string name(columns.at(1));
    columns[0] == "npm" ? world.registry().Publish({name}) : index.Publish({name});
    specs += fmt::format("{}:{}\n", columns[0], name);
  }
  WriteFile(world.scratch("specs"), specs);
  const Reply reply = world.Ask({"vet", "--from", world.scratch("specs")});
  CHECK(reply.json["packages"].Items().size() > 390);
  for (const JsonView package : reply.json["packages"].Items()) {
    INFO(package.Dump());
    CHECK((package["verdict"].Text() == "review" || package["verdict"].Text() == "deny"));
    CHECK_FALSE(Contains(package.Dump(), "not-found"));
  }
}

TEST_CASE("RealApplicationGetsNoNameFinding") {
  const auto project = OutsideData("workloads/web-app");
  if (!project) return;
  World world;
  world.EnforceNameRules();
  const Reply reply = world.Ask({"vet", "--names-only", *project});
  CHECK(reply.status == 0);
  CHECK(reply.json["packages"].Items().size() > 900);
  CHECK_FALSE(Contains(reply.text, "\"rule\""));
}

TEST_CASE("NamesOnlyJudgesWhatTheLockfileDoesNotListYet") {
  const World world;
  WriteFile(world.project() / "package-lock.json", R"({"lockfileVersion": 3, "packages": {"": {},
      "node_modules/coa": {"version": "2.0.2"}}})");
  WriteFile(world.project() / "package.json", R"({
      "dependencies": {"rc": "1.2.9", "coa": "2.0.3", "ms": "github:a/b"},
      "optionalDependencies": {"crossenv": "*"}})");
  const Reply reply = world.Ask({"vet", "--names-only", world.project()});
  CHECK(reply.status == 1);
  CHECK(reply.RulesOf("rc") == "malware:deny");
  CHECK(reply.RulesOf("ms") == "source:deny");
  CHECK_CONTAINS(reply.RulesOf("crossenv"), ":deny");
  CHECK_CONTAINS(reply.RulesOf("coa"), "malware:deny");
}

TEST_CASE("NamesOnlyPassesOverWhatNoInstallWouldFetch") {
  const World world;
  WriteFile(world.project() / "yarn.lock", "coa@2.0.2, coa@2.0.3:\n  version 2.0.2\n");
  WriteFile(world.project() / "package.json", R"({"dependencies": {"coa": "2.0.3"},
      "resolutions": {"coa": "2.0.2"}, "peerDependencies": {"crossenv": "*"}})");
  CHECK(world.Ask({"vet", "--names-only", world.project()}).status == 0);
}

TEST_CASE("SpecListsAndOperatorsListsReadAsPeopleSaveThem") {
  World world;
  WriteFile(world.home() / "deny.txt", "\xEF\xBB\xBF# ours\r\n\r\nNPM:Left-Pad\ttoo small\r\n");
  world.SetPolicy("lists.deny_files", R"(["deny.txt"])");
  WriteFile(
      world.scratch("specs"),
      "\xEF\xBB\xBF# wanted\r\n\r\n  NPM:left-pad  # padding\r\nPyPI:Requests>=2\r\nnpm:a b\r\n");
  const Reply reply = world.Ask({"vet", "--names-only", "--from", world.scratch("specs")});
  CHECK(reply.json["packages"].Items().size() == 3);
  CHECK(reply.FindingOf("left-pad")["message"].Text() ==
        "the policy denies 'NPM:Left-Pad': too small");
  CHECK(VersionOf(reply, "requests").empty());
  CHECK(reply.RulesOf("a b") == "invalid-name:deny");

  const ProcessOutput bare = world.Run({"vet", "--from", "-"}, "npm:a\nexpress\n");
  CHECK(bare.status == 2);
  CHECK_CONTAINS(bare.err, "line 2");
}

TEST_CASE("OnlyTheRegistrysWordMakesADependencyFamiliar") {
  World world;
  world.EnforceNameRules();
  NpmRegistry& registry = world.registry();
  registry.Publish({"express", "1.0.0", R"("dependencies": {"qzx-honest": "1"})"});
  registry.Publish({"qzx-honest", "1.0.0", R"("dependencies": {"qzx-deeper": "1"})"});
  registry.Publish({"qzx-deeper"});
  registry.Publish({"qzx-planted", "1.0.0", R"("dependencies": {"qzx-accomplice": "1"})"});
  registry.Publish({"qzx-accomplice", "1.0.0", R"("dependencies": {"qzx-planted": "1"})"});
  CHECK(world.Ask({"vet", "npm:express"}).status == 0);

  std::map<std::string, std::string> lock = {{"", R"("dependencies": {"express": "1"})"}};
  for (const std::string name :
       {"express", "qzx-honest", "qzx-deeper", "qzx-planted", "qzx-accomplice"}) {
    lock["node_modules/" + name] = registry.EntryFor(name);
  }
  lock["node_modules/express"] += R"(, "dependencies": {"qzx-honest": "1", "qzx-planted": "1"})";
  world.WriteLock(lock);
  for (const char* command : {"build", "vet"}) {
    // Only `vet` reads a release that waits for review.
    CHECK(registry.server().CountRequests("qzx-planted-1.0.0.tgz") == 0);
    const Reply reply = world.Ask({command});
    CHECK(reply.status == 3);
    CHECK(reply.RulesOf("qzx-deeper").empty());
    CHECK(reply.RulesOf("qzx-planted") == "unfamiliar:review");
    CHECK(reply.RulesOf("qzx-accomplice") == "unfamiliar:review");
  }
}

TEST_CASE("PackageThatNothingDependsOnVouchesForNothing") {
  World world;
  world.EnforceNameRules();
  world.registry().Publish({"qzx-tool"});
  world.registry().Publish({"chalk", "1.0.0", R"("dependencies": {"qzx-tool": "1"})"});
  world.WriteLock({{"", R"("dependencies": {"qzx-tool": "1"})"},
                   {"node_modules/qzx-tool", world.registry().EntryFor("qzx-tool")},
                   {"node_modules/chalk", world.registry().EntryFor("chalk")}});
  CHECK(world.Ask({"vet"}).RulesOf("qzx-tool") == "unfamiliar:review");
}

TEST_CASE("FindingSaysThroughWhichDependenciesItCame") {
  World world;
  world.registry().Publish({"a", "1.0.0", R"("dependencies": {"b": "1"})"});
  world.registry().Publish(
      {"b", "1.0.0", R"("dependencies": {"crossenv": "1", "c": "git://forge.example/c"})"});
  const std::string shown = world.Run({"vet", "npm:a"}).out;
  CHECK_CONTAINS(shown, "deny npm:crossenv (via a@1.0.0 > b@1.0.0)\n");
  CHECK_CONTAINS(shown, "next: install cross-env instead\n");
  CHECK_CONTAINS(shown, "deny npm:c (via a@1.0.0 > b@1.0.0)\n  source: it is a git dependency");
  CHECK(world.registry().server().CountRequests("crossenv") == 0);
}

TEST_CASE("LookalikeWaitsEvenIfAPopularReleaseNeedsItAndSaysWhich") {
  World world;
  world.EnforceNameRules();
  PypiIndex index(world.registry().server());
  index.Publish({.name = "flask", .version = "1.0", .metadata = "Requires-Dist: requests2\n"});
  index.Publish({"requests2"});
  const Reply reply = world.Ask({"vet", "pypi:flask"});
  CHECK(reply.RulesOf("requests2") == "lookalike:review");
  CHECK_CONTAINS(reply.FindingOf("requests2")["next_step"].Text(),
                 "flask@1.0 asks for it: check in that project's source that it does not mean "
                 "requests, then ask a reviewer");
  CHECK_CONTAINS(world.Ask({"vet", "pypi:requests2"}).FindingOf("requests2")["next_step"].Text(),
                 "if you meant requests, ask for requests");
}

TEST_CASE("NameThatDidNotExistNeedsReviewWhenItAppears") {
  World world;
  PypiIndex index(world.registry().server());
  world.SetPolicy("lists.first_party", R"(["npm:@corp"])");
  world.SetPolicy("lists.allow", R"(["npm:expected"])");
  world.registry().Publish({"existing"});
  const std::vector<std::string> command = {"vet",           "npm:invented", "pypi:invented-too",
                                            "npm:@corp/new", "npm:expected", "npm:existing@2"};
  const Reply before = world.Ask(command);
  CHECK(before.RulesOf("invented") == "not-found:deny");
  CHECK(before.RulesOf("existing") == "not-found:deny");

  for (const char* name : {"invented", "@corp/new", "expected"}) world.registry().Publish({name});
  world.registry().Publish({"existing", "2.0.0"});
  index.Publish({"invented-too"});
  const Reply after = world.Ask(command);
  CHECK(after.RulesOf("invented") == "appeared-later:review");
  CHECK(after.RulesOf("invented-too") == "appeared-later:review");
  for (const char* name : {"@corp/new", "expected", "existing"}) CHECK(after.RulesOf(name).empty());
}

TEST_CASE("NewReleaseIsHeldBackAloudOrNeedsReview") {
  World world;
  NpmRegistry& registry = world.registry();
  registry.Publish({.name = "a", .version = "1.0.0", .published = DaysAgo(3.1)});
  registry.Publish({.name = "a", .version = "1.1.0", .published = DaysAgo(2.9)});
  registry.Publish({.name = "undated", .published = ""});
  WriteFile(world.scratch("osv.json"),
            R"({"id": "TEST-1", "affected": [{"package": {"ecosystem": "npm",
      "name": "a"}, "ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "1.1.0"}]}]}]})");
  REQUIRE(world.Run({"feeds", "import", world.scratch("osv.json")}).status == 0);

  const Reply held = world.Ask({"vet", "npm:a"});
  CHECK(held.status == 0);
  CHECK(VersionOf(held, "a") == "1.0.0");
  CHECK(held.RulesOf("a") == "held-back:warn vulnerability:warn");
  CHECK(held.FindingOf("a")["wanted_version"].Text() == "1.1.0");
  CHECK(ParseTimestamp(held.FindingOf("a")["eligible_at"].Text()) > Now());

  const Reply pinned = world.Ask({"vet", "npm:a@1.1.0", "npm:undated"});
  CHECK(pinned.RulesOf("a") == "too-new:review");
  CHECK_CONTAINS(pinned.FindingOf("a")["message"].Text(), "it fixes TEST-1");
  CHECK_CONTAINS(pinned.FindingOf("undated")["message"].Text(), "gives no dates");
}

TEST_CASE("DeprecatedAndYankedReleasesWarnAndLicencesFollowTheLists") {
  World world;
  PypiIndex index(world.registry().server());
  index.Publish({.name = "p", .version = "1.0", .metadata = "License-Expression: MIT\n"});
  index.Publish(
      {.name = "p", .version = "2.0", .yanked = "broken", .metadata = "License-Expression: MIT\n"});
  world.registry().Publish(
      {"old", "1.0.0", R"x("deprecated": "use new", "license": "(GPL-3.0-only OR MIT)")x"});
  world.registry().Publish({"copyleft", "1.0.0", R"("license": "MIT AND GPL-3.0-only")"});
  world.registry().Publish({"silent"});
  world.SetPolicy("licenses.deny", R"(["GPL-*"])");

  CHECK(VersionOf(world.Ask({"vet", "pypi:p"}), "p") == "1.0");
  const Reply reply = world.Ask({"vet", "pypi:p==2.0", "npm:old", "npm:copyleft", "npm:silent"});
  CHECK(reply.RulesOf("p") == "yanked:warn");
  CHECK(reply.RulesOf("old") == "deprecated:warn");
  CHECK(reply.RulesOf("copyleft") == "license:deny");
  CHECK(reply.RulesOf("silent") == "unknown-license:review");
}

TEST_CASE("AdvisoriesGiveTheirVerdictAtTheEdgesOfEachRange") {
  const auto records = OutsideData("names/osv");
  if (!records) return;
  World world;
  REQUIRE(world.Run({"feeds", "import", *records}).status == 0);
  const auto verdict = [&](const char* spec) {
    const JsonDocument json = world.Ask({"vet", "--names-only", spec}).json;
    const std::vector<JsonView> findings = json["packages"].Items().at(0)["findings"].Items();
    return findings.empty()
               ? ""
               : findings.back()["rule"].Text() + ":" + findings.back()["verdict"].Text();
  };
  CHECK(verdict("pypi:PyYAML==5.3.1") == "vulnerability:review");
  CHECK(verdict("npm:nanoid@3.0.0") == "vulnerability:warn");
  CHECK(verdict("npm:nanoid@3.1.30") == "vulnerability:warn");
  CHECK(verdict("npm:@solana/web3.js@1.95.7") == "malware:deny");
  CHECK(verdict("pypi:aiohttpp") == "malware:deny");
  CHECK(verdict("pypi:sentinelone==1.1.8") == "malware:deny");
  for (const char* spec :
       {"pypi:pyyaml==5.4", "npm:nanoid@2.1.11", "npm:nanoid@3.1.31", "npm:chalk",
        "npm:@solana/web3.js@1.95.8", "pypi:fastapi==0.136.3", "pypi:lodestone==0.0.58"}) {
    INFO(spec);
    CHECK(verdict(spec).empty());
  }
  world.SetPolicy("rules.vulnerability", R"("warn")");
  CHECK(verdict("pypi:PyYAML==5.3.1") == "vulnerability:warn");
}

TEST_CASE("ConfiguredFeedThatIsNotCurrentMeansCouldNotCheck") {
  World world;
  WriteFile(world.home() / "typos.txt", "npm:qzx-typo\n");
  world.SetPolicy("feeds.source", R"([{name = "ours", url = "typos.txt", format = "known-typo"}])");
  const std::vector<std::string> vet = {"vet", "--names-only", "npm:express"};
  CHECK(world.Ask(vet).RulesOf("express") == "could-not-check:error");
  REQUIRE(world.Run({"feeds", "update"}).status == 0);
  CHECK(world.Ask(vet).json["lists"]["feeds"].Strings() == std::vector<std::string>{"ours"});
  CHECK(world.Ask({"vet", "--names-only", "npm:qzx-typo"}).RulesOf("qzx-typo") ==
        "known-typo:deny");

  WriteFile(Must(ListDirectory(world.home() / "feeds")).at(0), "damaged");
  CHECK(world.Ask(vet).status == 4);
}

}  // namespace
}  // namespace tidegate::test
