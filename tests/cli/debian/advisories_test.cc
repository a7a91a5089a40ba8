// Advisories about Debian's packages, from a stand-in for OSV's bucket.

#include "cli/base/base_world.h"
#include "cli/debian/debian_world.h"
#include "core/text.h"

namespace tidegate::test {
namespace {

/// One "affected" entry, as OSV's converter writes it from Debian's tracker.
struct Flaw {
  std::string id;
  std::string fixed;
  std::string urgency = "not yet assigned";
  std::string source = "glibc";
  std::string release = "Debian:13";
};

std::string RecordOf(const Flaw& flaw) {
  return fmt::format(
      R"({{"id": "{}", "modified": "2026-01-01T00:00:00Z", "details": "An overflow.",
          "severity": [{{"type": "CVSS_V3",
                         "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}}],
          "affected": [{{"package": {{"ecosystem": "{}", "name": "{}"}},
            "ranges": [{{"type": "ECOSYSTEM", "events": [{{"introduced": "0"}}{}]}}],
            "ecosystem_specific": {{"urgency": "{}"}}}}]}})",
      flaw.id, flaw.release, flaw.source,
      flaw.fixed.empty() ? "" : fmt::format(R"(, {{"fixed": "{}"}})", flaw.fixed), flaw.urgency);
}

/// Its libc6 is a rebuild from the source glibc 2.41-7.
struct FlawedWorld : DebianWorld {
  FlawedWorld() {
    Publish({"libc6", "2.41-7+b1", "Source: glibc (2.41-7)\n"});
    SetPolicy("feeds.public_url", "'" + bucket.url() + "'");
  }

  void Announce(const std::vector<Flaw>& flaws) {
    std::vector<Member> records;
    records.reserve(flaws.size());
    for (const Flaw& flaw : flaws) records.push_back({flaw.id + ".json", RecordOf(flaw)});
    bucket.Serve("/Debian/all.zip", MakeArchive(records, Format::kZip));
    SetPolicy("feeds.public", "true");
  }

  HttpServer bucket;
};

/// The advisories in a report, each with its verdict.
std::string AdvisoriesIn(const Reply& reply) {
  std::vector<std::string> found;
  for (const JsonView package : reply.json["packages"].Items()) {
    for (const JsonView finding : package["findings"].Items()) {
      found.push_back(fmt::format("{}:{}:{}", package["name"].Text(), finding["advisory"].Text(),
                                  finding["verdict"].Text()));
    }
  }
  return Join(found, " ");
}

TEST_CASE_METHOD(FlawedWorld, "DebianAdvisoriesCountIfAnUpdateMendsThemOrTheyAreUrgent") {
  Publish({"linux-libc-dev", "6.12-1", "Depends: libc6\nSource: linux\n"});
  Announce({{"FIXED-LATER", "2.41-7+deb13u1"},
            {"FIXED-IN-10", "2.41-10"},
            {"URGENT", "", "high"},
            {"FIXED-HERE", "2.41-7"},
            {"FIXED-BEFORE", "2.41-7~rc1"},
            {"UNFIXED", ""},
            {"UNIMPORTANT", "2.42-1", "unimportant"},
            {"OTHER-RELEASE", "2.42-1", "high", "glibc", "Debian:14"},
            {"BINARY-NAME", "2.42-1", "high", "libc6"},
            {"KERNEL", "6.13-1", "high", "linux"}});
  for (const char* command : {"vet", "build"}) {
    const Reply reply = Ask({command, "deb:linux-libc-dev"});
    CHECK(reply.status == 0);
    CHECK(AdvisoriesIn(reply) == "libc6:FIXED-IN-10:warn libc6:FIXED-LATER:warn libc6:URGENT:warn");
    CHECK(reply.FindingOf("libc6")["message"].Text() ==
          "it is built from deb:glibc@2.41-7, and FIXED-IN-10 (high): An overflow.");
  }
}

TEST_CASE_METHOD(FlawedWorld, "DebianAdvisoryReachesAStoredImage") {
  const std::string image = Ask({"build", "deb:jq"}).json["image"].Text();
  // With no urgency it is not from Debian's tracker, and counts as any other ecosystem's would.
  Announce({{"OURS", "", ""}});
  CHECK(AdvisoriesIn(Ask({"image", "verify", image})) == "libc6:OURS:review");
  CHECK(Run({"review", "set-aside", "deb:glibc=2.41-7", "OURS", "--reason", "not reachable", "--by",
             "ada"})
            .status == 0);
  CHECK(Ask({"image", "verify", image}).RulesOf("libc6") == "set-aside:warn");
}

TEST_CASE("DebianAdvisoriesSayNothingOfABaseImage") {
  BaseWorld world;
  world.NeedNode();
  world.StandOn(BaseWorld::Node("24.1.0").Add(
      {{"var/lib/dpkg/status", "Package: bash\nStatus: install ok installed\nVersion: 5.1-1\n"}}));
  WriteFile(world.scratch("debian.json"), RecordOf({"FLAW", "5.2-1", "high", "bash"}));
  REQUIRE(world.Run({"feeds", "import", world.scratch("debian.json")}).status == 0);
  CHECK(world.Ask({"vet", "deb:bash"}).RulesOf("bash") == "vulnerability:warn");
  for (const char* command : {"build", "audit"})
    CHECK(world.Ask({command}).json["verdict"].Text() == "allow");
}

}  // namespace
}  // namespace tidegate::test
