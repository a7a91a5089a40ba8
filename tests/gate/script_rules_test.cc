#include "core/npm/traits.h"
#include "gate/gate.h"
#include "gate/known_paths.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

std::vector<Finding> Judged(const Behaviour& behaviour) {
  const Policy policy = Must(Policy::Parse(""));
  const Release release{Must(PackageId::Parse(npm::kEcosystem, "p")), "1.0.0"};
  return Gate(policy, {})
      .JudgeContent({release}, {.script = ScriptFacts{"", "sha512-x", behaviour, "ran nothing\n"}});
}

TEST_CASE("EvidenceWithAGapIsNeverAnAllow") {
  CHECK(Judged({}).empty());
  CHECK(WorstOf(Judged({.gap = "too many events"})) == Verdict::kError);
}

TEST_CASE("ReadingSettingsIsAWarningUntilATokenTurnsUp") {
  CHECK(WorstOf(Judged({.settings_read = {"/home/sandbox/.npmrc"}})) == Verdict::kWarn);
  CHECK(WorstOf(Judged({.settings_read = {"/home/sandbox/.npmrc"},
                        .leaks = {".npmrc in its output"}})) == Verdict::kDeny);
}

TEST_CASE("AReviewOfNetworkUseCoversItsTargetsButNotTheirQueries") {
  const auto key = [](const std::string& request) {
    return Judged({.names = {"a.invalid"}, .refused_requests = {request}}).at(0).review;
  };
  CHECK(key("GET https://a.invalid/count?t=1") == key("GET https://a.invalid/count?t=2"));
  CHECK(key("GET https://a.invalid/count") != key("GET https://a.invalid/payload"));
  CHECK(Judged({.names = {"a.invalid"}, .downloads = {"https://a.invalid/tool"}}).empty());
}

TEST_CASE("AScriptsOutputCannotPassForEvidence") {
  CHECK(Judged({.names = {"a.invalid"}}).at(0).output ==
        "looked up a.invalid\nprinted ran nothing\n");
}

TEST_CASE("TellsPackagesAndStartupFilesFromCachesAndProjectFiles") {
  for (const char* path :
       {"/app/node_modules/other/index.js", "/app/node_modules/planted",
        "/app/node_modules/.bin/node", "/app/node_modules/own/node_modules/dep/a.js",
        "/app/node_modules/other/node_modules/.bin/x", "/opt/venv/bin/python", "/etc/profile",
        "/home/sandbox/.ssh/authorized_keys"}) {
    CHECK(ClassifyWrite(path) == WrittenPlace::kProtected);
  }
  for (const char* path :
       {"/app/node_modules/.prisma/client", "/app/.git/hooks/pre-commit", "/app/package.json"}) {
    CHECK(ClassifyWrite(path) == WrittenPlace::kProject);
  }
  for (const char* path : {"/home/sandbox/.cache/node-gyp", "/home/sandbox/.npm/_logs",
                           "/app/node_modules/.cache/x", "/dev/null", "/build/source/build"}) {
    CHECK(ClassifyWrite(path) == WrittenPlace::kScratch);
  }
}

}  // namespace

}  // namespace tidegate::test
