#include "pipeline/admission.h"

#include "core/integrity.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "support/catch.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

/// Each call stands for a command of its own.
struct Home {
  std::vector<Finding> Run(const ScriptFacts& run) const {
    const Policy policy = Must(Policy::Parse("lists.allow = ['npm:kit']"));
    FactStore facts(store);
    const Admission admission(policy, {}, facts);
    std::vector<Finding> findings = admission.LearnFromScript(
        *admission.AdmitArchive(*admission.Admit(candidate), {}), "key", run);
    Must(facts.Save());
    return findings;
  }

  std::string RulesUnder(const std::string& line, const Scope& scope = {}) const {
    const Policy policy = Must(Policy::Parse("lists.allow = ['npm:kit']\n" + line));
    FactStore facts(store);
    std::vector<std::string> rules;
    for (const Finding& each : Admission(policy, {}, facts).Within(scope).Admit(candidate).findings)
      rules.push_back(fmt::format("{}:{}", NameOf(each.rule), NameOf(each.verdict)));
    return Join(rules, " ");
  }

  TempDir folder;
  Store store = Must(Store::Open(folder / "home"));
  Candidate candidate{.release = {Must(PackageId::Parse(npm::kEcosystem, "kit")), "1.0.0"},
                      .archive = Integrity(Hash::Of(HashAlgorithm::kSha256, "kit")).ToString()};
};

ScriptFacts Tampering() {
  return {.behaviour = {.writes_tried = {"/home/sandbox/.profile"}}};
}

TEST_CASE("AScriptsDeedCountsWhereverTheScriptWouldRun") {
  Home home;
  home.Run(Tampering());
  CHECK(home.RulesUnder("") == "script-tamper:deny");
  CHECK(home.RulesUnder("rules.script-tamper = 'warn'") == "script-tamper:warn");
  CHECK(home.RulesUnder("", {.scripts = Scope::Scripts::kSkipped}).empty());
  CHECK(home.RulesUnder("scripts.skip = ['npm:kit']").empty());
  CHECK(home.RulesUnder("scripts.skip = ['npm:kit']", {.scripts = Scope::Scripts::kAlwaysRun}) ==
        "script-tamper:deny");
}

TEST_CASE("FactsAreAboutOneArchiveOfARelease") {
  Home home;
  home.Run(Tampering());
  home.candidate.archive = Integrity(Hash::Of(HashAlgorithm::kSha256, "other")).ToString();
  CHECK(home.RulesUnder("").empty());
}

TEST_CASE("ADeniedDependencyTurnsAScriptsDenialIntoAReview") {
  Home home;
  ScriptFacts run = Tampering();
  run.dependencies = {"helper@1.0.0"};
  home.Run(run);
  CHECK(home.RulesUnder("lists.deny = ['npm:helper@2.0.0']") == "script-tamper:deny");
  CHECK(home.RulesUnder("lists.deny = ['npm:helper@1.0.0']") == "script-tamper:review");
}

TEST_CASE("ARunOnAProjectsOwnBaseSaysNothingOfOtherProjects") {
  Home home;
  ScriptFacts run = Tampering();
  run.is_on_own_base = true;
  CHECK(WorstOf(home.Run(run)) == Verdict::kDeny);
  CHECK(home.RulesUnder("").empty());
}

TEST_CASE("AnAllowedDependantDoesNotLiftARejection") {
  Home home;
  const Policy policy = Must(Policy::Parse(""));
  FactStore facts(home.store);
  const Decision rejection{.key = {"npm", "qzx-rare", "unfamiliar"}, .approved = false};
  const Admission admission(policy, {.decisions = {rejection}}, facts);
  const PackageId rare = Must(PackageId::Parse(npm::kEcosystem, "qzx-rare"));
  const Dependant dependant{{{Must(PackageId::Parse(npm::kEcosystem, "express")), "4.0.0"}},
                            {rare}};
  const Dependant dependency{{{rare, "1.0.0"}}};
  for (std::vector<Dependant> packages :
       {std::vector{dependant, dependency}, std::vector{dependency, dependant}}) {
    Report report;
    CHECK(admission.AdmitTogether(packages, report).size() == 1);
    CHECK(report.VerdictOf(dependency.candidate.release) == Verdict::kDeny);
  }
}

}  // namespace

}  // namespace tidegate::test
