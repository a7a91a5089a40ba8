#include "core/npm/traits.h"
#include "core/text.h"
#include "gate/downloads.h"
#include "gate/gate.h"
#include "gate/known_paths.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

std::vector<Finding> Judged(const Behaviour& behaviour, std::vector<Decision> decisions = {}) {
  const Policy policy = Must(Policy::Parse(""));
  const Release release{Must(PackageId::Parse(npm::kEcosystem, "p")), "1.0.0"};
  return Gate(policy, {.decisions = std::move(decisions)})
      .JudgeContent({release}, {.script = ScriptFacts{"", "sha512-x", behaviour, "ran nothing\n"}});
}

TEST_CASE("EvidenceWithAGapIsNeverAnAllow") {
  CHECK(Judged({}).empty());
  CHECK(WorstOf(Judged({.gap = "too many events"})) == Verdict::kError);
}

TEST_CASE("GypsStrayMakefilesAndTheirFolderAreNoTampering") {
  const std::string folder = "/app/node_modules/@scope/node-addon-api";
  Behaviour gyp{.changed_elsewhere = {folder},
                .writes_tried = {folder, folder + "/node_api.Makefile", folder + "/a.target.mk"}};
  CHECK(Judged(gyp).empty());
  gyp.writes_tried.insert(folder + "/index.js");
  CHECK(WorstOf(Judged(gyp)) == Verdict::kDeny);
  CHECK(WorstOf(Judged({.writes_tried = {folder}})) == Verdict::kDeny);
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

TEST_CASE("OnlyAPlainGetIsADownload") {
  for (const char* request :
       {"GET https://a.example/v1/tool.gz?os=linux&up=..", "HEAD http://a.example:81/"})
    CHECK(DownloadUrlOf(request) == Cut(request, " ").second);
  for (const char* request :
       {"POST https://a.example/x", "CONNECT a.example:443", "GET ftp://a.example/x",
        "GET https://a.example", "GET https://a.example@b.example/x", "GET https://a.example/x y",
        "GET https://a.example/v1/../x", "GET https://a.example/v1/%2E%2e/x",
        "GET https://a.example/v1/%252e%252e/x", "GET https://a.example/v1/..;/x",
        "GET https://a.example/v1/%5c..%5cx", "GET https://a.example//x",
        "GET https://a.example/x#y"}) {
    INFO(request);
    CHECK_FALSE(DownloadUrlOf(request));
  }
  const std::string longest = "https://a.example/" + std::string(kDownloadUrlBytes - 18, 'x');
  CHECK(DownloadUrlOf("GET " + longest));
  CHECK_FALSE(DownloadUrlOf("GET " + longest + "x"));
}

TEST_CASE("AnApprovalOfDownloadsCoversTheirFoldersAndNoOtherRequest") {
  const Behaviour asked{.refused_requests = {"GET https://a.example/team/v1/sum"}};
  Decision approval{.key = Judged(asked).at(0).review.value(), .approved = true};
  const auto verdict = [&](const char* request) {
    return WorstOf(Judged({.refused_requests = {request}}, {approval}));
  };
  CHECK(verdict("HEAD https://a.example/team/v2/tool?os=linux") == Verdict::kAllow);
  for (const char* request :
       {"GET https://a.example/teams/x", "GET http://a.example/team/x", "GET https://a.example/x",
        "GET https://a.example/team/../x", "POST https://a.example/team/v1/sum"}) {
    INFO(request);
    CHECK(verdict(request) == Verdict::kReview);
  }

  // As release 0.1 recorded it: the attempt passes, and nothing is fetched.
  approval.key.detail = FingerprintOf(NetworkAttempts(asked));
  CHECK(verdict("GET https://a.example/team/v1/sum") == Verdict::kAllow);
  CHECK_FALSE(DownloadReview::Of(approval.key));
}

TEST_CASE("APlaceOutsideItsFolderBelongsToThePackageOfThatNameAndNeverToATool") {
  const auto owns = [](const char* name, const char* path) {
    return IsPlaceOf(Must(PackageId::Parse(npm::kEcosystem, name)), PlaceOf(path));
  };
  CHECK(owns("@prisma/client", "node_modules/.prisma/client/index.js"));
  CHECK(owns("cypress", "~/.cache/Cypress/13.17.0"));
  CHECK(owns("@playwright/browser-chromium", "~/.cache/ms-playwright/chromium-1148"));
  CHECK_FALSE(owns("ms-playwright", "~/.cache/ms-playwright/chromium-1148"));
  CHECK_FALSE(owns("@other/prisma", "node_modules/.prisma/client/index.js"));
  CHECK_FALSE(owns("bin", "node_modules/.bin/node"));
  CHECK_FALSE(owns("@node/x", "~/.cache/node/corepack"));
  CHECK_FALSE(owns("modules.yaml", "node_modules/.modules.yaml"));
  CHECK_FALSE(owns("profile", "~/.profile"));
  for (const char* path : {"~", "~/.local", "~/.ssh/config"})
    CHECK_FALSE(Policy::Parse(fmt::format(R"(scripts.grant = [{{paths = ["{}"]}}])", path)));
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
