#include <algorithm>

#include "api/settings.h"
#include "core/text.h"
#include "core/timestamp.h"
#include "store/database.h"
#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

std::string Waiting(const World& world) {
  const Reply reply = world.Ask({"review"});
  std::vector<std::string> items;
  for (const JsonView item : reply.json["waiting"].Items()) {
    items.push_back(item["name"].Text() + ":" + item["rule"].Text());
  }
  std::ranges::sort(items);
  return Join(items, " ");
}

NpmPackage PublishedNow(std::string name, std::string version, std::string content = {}) {
  return {std::move(name),
          std::move(version),
          "",
          {{"index.js", std::move(content)}},
          FormatTimestamp(Now())};
}

TEST_CASE("ApprovedNameBuildsAndRejectedOneIsDeniedEvenInItsImage") {
  World world;
  world.EnforceNameRules();
  world.Depend({{"qzx-tool"}});
  const Reply waiting = world.Ask({"build"});
  CHECK(waiting.status == 3);
  CHECK(Waiting(world) == "qzx-tool:unfamiliar");

  const std::string id = waiting.FindingOf("qzx-tool")["review_id"].Text();
  CHECK(world.Run({"review", "approve", id}).status == 2);
  CHECK(world.Run({"review", "approve", "npm:other", "--reason", "x"}).status == 2);
  CHECK(world.Run({"review", "approve", id, "--by", "ana", "--reason", "read it"}).status == 0);
  CHECK(Waiting(world).empty());
  world.Depend({{"qzx-tool", "2.0.0"}});
  const std::string image = world.Build();

  CHECK(world.Run({"review", "reject", "npm:qzx-tool", "--by", "bo", "--reason", "sold"}).status ==
        0);
  CHECK_CONTAINS(world.Ask({"build"}).FindingOf("qzx-tool")["message"].Text(),
                 "bo rejected it: sold");
  CHECK(world.Run({"image", "verify", image}).status == 1);
  CHECK(world.Run({"review", "revoke", id}).status == 0);
  CHECK(world.Run({"image", "verify", image}).status == 3);
}

TEST_CASE("AnIdThatTwoFindingsShareApprovesNeither") {
  World world;
  world.EnforceNameRules();
  // Found by a birthday search.
  world.Run({"vet", "--names-only", "npm:qzx-27941881", "npm:qzx-35068924"});
  const ProcessOutput refusal = world.Run({"review", "approve", "cb900ad92cef", "--reason", "x"});
  CHECK(refusal.status == 2);
  CHECK_CONTAINS(refusal.err, "stands for several findings");
  CHECK(world.Run({"review", "approve", "npm:qzx-27941881", "--reason", "read it"}).status == 0);
  CHECK(Waiting(world) == "qzx-35068924:unfamiliar");
}

TEST_CASE("ApprovalIsBoundToItsRuleVersionAndArchive") {
  World world;
  world.EnforceNameRules();
  world.SetPolicy("network.metadata_max_age_hours", "0");
  world.Depend({PublishedNow("qzx-tool", "1.0.0")});
  CHECK(world.Ask({"vet"}).RulesOf("qzx-tool") == "unfamiliar:review too-new:review");
  world.Run({"review", "approve", "npm:qzx-tool@1.0.0", "--rule", "too-new", "--reason", "urgent"});
  CHECK(world.Ask({"vet"}).RulesOf("qzx-tool") == "unfamiliar:review");
  CHECK(world.Ask({"vet", "npm:qzx-tool@1.0.0"}).RulesOf("qzx-tool") == "unfamiliar:review");

  world.Depend({PublishedNow("qzx-tool", "1.0.0", "other bytes")});
  CHECK_CONTAINS(world.Ask({"vet"}).RulesOf("qzx-tool"), "too-new");
  world.Depend({PublishedNow("qzx-tool", "1.0.1")});
  CHECK_CONTAINS(world.Ask({"vet"}).RulesOf("qzx-tool"), "too-new");
}

TEST_CASE("RejectionStandsAfterItsRuleStopsFiring") {
  World world;
  world.EnforceNameRules();
  world.registry().Publish({"qzx-tool"});
  world.registry().Publish({"express", "1.0.0", R"("dependencies": {"qzx-tool": "1"})"});
  world.registry().Publish(PublishedNow("lodash", "1.0.0"));
  world.Run({"vet", "npm:qzx-tool", "npm:lodash"});
  REQUIRE(world.Run({"review", "reject", "npm:qzx-tool", "npm:lodash", "--reason", "bad"}).status ==
          0);
  world.SetPolicy("gate.min_release_age_days", "0");
  CHECK(world.Ask({"vet", "npm:express"}).RulesOf("qzx-tool") == "unfamiliar:deny");
  CHECK(world.Ask({"vet", "npm:lodash"}).RulesOf("lodash") == "too-new:deny");
}

TEST_CASE("ExportCarriesARevocationButNeverOverturnsARejection") {
  World world;
  world.EnforceNameRules();
  const std::vector<std::string> vet = {"vet", "--names-only", "npm:qzx-tool"};
  const Path file = world.scratch("team.toml");
  world.Run(vet);
  world.Run({"review", "approve", "npm:qzx-tool", "--reason", "fine"});
  world.Run({"review", "export", file});
  world.SetPolicy("lists.decision_files", "['" + file.string() + "']");
  const std::string approval = Slurp(file);

  WriteFile(file, ReplaceAll(approval, "approved", "rejected"));
  CHECK_CONTAINS(world.Run({"review", "export", file}).err, "Keeping");
  CHECK(world.Run(vet).status == 1);

  WriteFile(file, approval);
  world.Run({"review", "revoke", "npm:qzx-tool"});
  world.Run({"review", "export", file});
  CHECK(world.Run(vet).status == 3);
}

std::string ApprovalWith(std::string_view dates) {
  return fmt::format(
      "[[decision]]\npackage = 'npm:qzx-tool'\nrule = 'unfamiliar'\noutcome = 'approved'\n"
      "by = 'ana'\nreason = 'fine'\n{}\n",
      dates);
}

TEST_CASE("ExportKeepsWhatAColleagueHasRevokedOrRenewedSince") {
  World world;
  const Path file = world.scratch("team.toml");
  WriteFile(file, ApprovalWith("decided_at = '2020-01-01'"));
  REQUIRE(world.Run({"review", "import", file}).status == 0);

  for (const char* dates :
       {"decided_at = '2020-01-01'\nexpires_at = '2021-01-01'", "decided_at = '2021-01-01'"}) {
    WriteFile(file, ApprovalWith(dates));
    REQUIRE(world.Run({"review", "export", file}).status == 0);
    CHECK_CONTAINS(Slurp(file), "2021-01-01");
  }
}

TEST_CASE("ImportDoesNotRestoreARevokedApproval") {
  World world;
  world.EnforceNameRules();
  const Path file = world.scratch("team.toml");
  const std::vector<std::string> vet = {"vet", "--names-only", "npm:qzx-tool"};
  WriteFile(file, ApprovalWith("decided_at = '2020-01-01'"));
  REQUIRE(world.Run({"review", "import", file}).status == 0);
  REQUIRE(world.Run({"review", "revoke", "npm:qzx-tool"}).status == 0);

  CHECK_CONTAINS(world.Run({"review", "import", file}).err, "has ended here since");
  CHECK(world.Run(vet).status == 3);

  WriteFile(file, ApprovalWith("decided_at = '2021-01-01'"));
  REQUIRE(world.Run({"review", "import", file}).status == 0);
  CHECK(world.Run(vet).status == 0);
}

TEST_CASE("DecisionsTravelThroughAFileAndExpire") {
  World first;
  first.EnforceNameRules();
  const std::vector<std::string> vet = {"vet", "--names-only", "npm:qzx-tool"};
  first.Run(vet);
  first.Run({"review", "approve", "npm:qzx-tool", "--reason", "a \"good\" one", "--expires",
             "2999-01-01"});
  REQUIRE(first.Run({"review", "export"}).status == 0);
  const std::string exported = Slurp(first.project() / "allowlists/decisions.toml");

  World second;
  second.EnforceNameRules();
  const Path file = second.home() / "allowlists/team.toml";
  WriteFile(file, ReplaceAll(exported, "\n", "\r\n"));
  second.SetPolicy("lists.decision_files", R"(["allowlists/team.toml"])");
  CHECK(second.Run(vet).status == 0);
  // An approval answers a request for review, never a denial.
  second.SetPolicy("rules.unfamiliar", R"("deny")");
  CHECK(second.Run(vet).status == 1);
  second.EnforceNameRules();
  WriteFile(file, ReplaceAll(exported, "2999", "2001"));
  CHECK(second.Run(vet).status == 3);

  CHECK(second.Run({"review", "import", first.project() / "allowlists/decisions.toml"}).status ==
        0);
  CHECK(second.Run(vet).status == 0);
  REQUIRE(second.Run({"review", "export", "again.toml"}).status == 0);
  CHECK(Slurp(second.project() / "again.toml") == exported);
}

TEST_CASE("ObserveModeRecordsReviewsMarksTheImageAndStillDenies") {
  World world;
  world.EnforceNameRules();
  world.SetPolicy("gate.mode", R"("observe")");
  world.Depend({{"qzx-tool"}});
  const Reply built = world.Ask({"build"});
  CHECK(built.status == 0);
  CHECK(built.FindingOf("qzx-tool")["observed"].IsTrue());
  CHECK(Waiting(world) == "qzx-tool:unfamiliar");
  CHECK(world.Ask({"image", "ls"}).json["images"].Items().at(0)["observed"].IsTrue());
  CHECK(world.Run({"vet", "npm:crossenv"}).status == 1);

  world.SetPolicy("gate.mode", R"("enforce")");
  CHECK(world.Run({"image", "verify", built.json["image"].Text()}).status == 3);
}

TEST_CASE("AuditNamesEveryImageThatHoldsANewlyReportedRelease") {
  World world;
  world.Depend({{"a"}, {"b"}});
  const std::string affected = world.Build({"--tag", "old"});
  world.Depend({{"a", "1.2.0"}, {"b"}});
  const std::string clean = world.Build();
  CHECK(world.Run({"audit"}).status == 0);

  WriteFile(world.scratch("osv.json"),
            R"({"id": "MAL-0-1", "affected": [{"package": {"ecosystem": "npm",
      "name": "a"}, "ranges": [{"type": "SEMVER", "events": [{"introduced": "1.0.0"}, {"fixed": "1.0.1"},
      {"introduced": "2.0.0"}, {"fixed": "2.0.1"}]}]}]})");
  REQUIRE(world.Run({"feeds", "import", world.scratch("osv.json")}).status == 0);
  const Reply audit = world.Ask({"audit"});
  CHECK(audit.status == 1);
  REQUIRE(audit.json["images"].Items().size() == 1);
  CHECK(audit.json["images"].Items()[0]["image"].Text() == affected);
  CHECK(audit.FindingOf("a")["fixed_version"].Text() == "1.0.1");

  CHECK(world.Ask({"run", affected, "--", "true"}).RulesOf("a") == "malware:deny");
  CHECK(world.Run({"image", "mount", affected, world.scratch("mount")}).status == 1);
  CHECK(world.Run({"image", "verify", clean}).status == 0);
}

TEST_CASE("AuditFailsIfAnImagesEvidenceCannotBeJudged") {
  World world;
  world.Depend({{"a"}});
  world.Build();
  Must(Must(Database::Open(world.home() / "ledger.sqlite"))
           ->Execute(R"(UPDATE images SET evidence = json_set(evidence, '$.observations',
                        json('[{"ecosystem": "npm", "name": "a", "rule": "from-the-future"}]')))"));
  const Reply audit = world.Ask({"audit"});
  CHECK(audit.status == 4);
  CHECK_CONTAINS(audit.json["error"]["message"].Text(), "unknown rule 'from-the-future'");
}

TEST_CASE("LogHoldsEveryVerdictAndDecisionAndShowsTampering") {
  World world;
  world.EnforceNameRules();
  world.Run({"vet", "--names-only", "npm:qzx-tool"});
  world.Run({"review", "approve", "npm:qzx-tool", "--reason", "read it"});
  world.Run({"vet", "--names-only", "npm:qzx-tool"});
  const Reply log = world.Ask({"audit", "log"});
  const std::vector<JsonView> entries = log.json["entries"].Items();
  REQUIRE(entries.size() == 3);
  CHECK(entries[0]["packages"].Strings().at(0) == "npm:qzx-tool unfamiliar=review");
  CHECK(entries[1]["reason"].Text() == "read it");
  const std::string head = world.Ask({"audit", "verify"}).json["head"].Text();
  CHECK(head == entries[2]["hash"].Text());

  const auto [tampering, complaint] =
      GENERATE(std::pair("UPDATE log SET event = replace(event, 'read', 'skimmed')",
                         "entry 2 is missing or changed"),
               std::pair("DELETE FROM log WHERE number = 1", "entry 1 is missing or changed"),
               std::pair("INSERT INTO log VALUES (0, 0, '{}', '')", "before the first"),
               std::pair("DELETE FROM log WHERE number = 3", "no entry has the hash"));
  Must(Must(Database::Open(world.home() / "ledger.sqlite"))->Execute(tampering));
  const Reply verify = world.Ask({"audit", "verify", "--includes", head});
  CHECK(verify.status == 1);
  CHECK_CONTAINS(verify.json["error"]["message"].Text(), complaint);
}

TEST_CASE("ShownPolicyIsItselfAValidPolicyAndHoldsNoPassword") {
  World world;
  const std::string scheme = GENERATE("http://", "");
  world.SetPolicy("network.proxy", fmt::format("'{}me:hunter2@proxy.example:3128'", scheme));
  world.SetPolicy("server.webhook", "'https://chat.example/hooks/hunter2'");
  world.SetPolicy("forge", "[{host = 'forge.example'}]");
  world.SetPolicy("npm.bind", R"([{names = ["@corp"], registry = "https://corp.example/"}])");
  const std::string shown = world.Run({"policy", "show"}).out;
  CHECK_CONTAINS(shown, "too-new = \"review\"\n");
  CHECK_CONTAINS(shown, "proxy = \"" + scheme + "proxy.example:3128\"\n");
  CHECK_CONTAINS(shown, "webhook = \"https://chat.example/...\"\n");
  CHECK_CONTAINS(shown, "forge = [{ host = \"forge.example\" }]\n");
  CHECK_FALSE(Contains(shown, "hunter2"));
  WriteFile(world.scratch("shown.toml"), shown);
  CHECK(world.Run({"policy", "show", "--policy", world.scratch("shown.toml")}).out == shown);

  WriteFile(world.scratch("bad.toml"), "lists.allow_files = ['absent.txt']");
  const ProcessOutput check = world.Run({"policy", "check", world.scratch("bad.toml")});
  CHECK(check.status == 2);
  CHECK_CONTAINS(check.err, "absent.txt");
}

TEST_CASE("ShownPolicyHasTheDefaultsThatTheServerUses") {
  const std::string shown = World().Run({"policy", "show"}).out;
  const auto numbers = [](const api::ServerSettings& settings) {
    return std::vector{settings.max_connections,    settings.client_timeout_seconds,
                       settings.max_body_mib,       settings.requests_per_second,
                       settings.max_queued_builds,  settings.build_workers,
                       settings.lease_seconds,      settings.feed_refresh_seconds,
                       settings.max_waiting_reviews};
  };
  CHECK_CONTAINS(shown, "\n[server]\n");
  CHECK(numbers(Must(api::ServerSettings::Parse(shown))) == numbers({}));
}

}  // namespace
}  // namespace tidegate::test
