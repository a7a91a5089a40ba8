#include <array>
#include <string>
#include <vector>

#include "cli/installs/install_world.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "core/timestamp.h"
#include "ecosystems/npm/settings.h"
#include "support/catch.h"
#include "workflow/project.h"

namespace tidegate::test {
namespace {

const std::vector<std::string> kScripted = {"one", "two", "yorkie"};

std::string ManifestWith(std::string_view fields) {
  return fmt::format(R"({{"dependencies": {{"one": "1", "two": "1", "yorkie": "1"}}{}{}}})",
                     fields.empty() ? "" : ",", fields);
}

ProjectSettings SettingsOf(const ProjectLocation& location) {
  ProjectSettings settings;
  Must(npm::ReadSettings(location, settings));
  return settings;
}

ProjectLocation ProjectOf(const InstallWorld::Files& files) {
  ProjectFiles project = ProjectFiles::None();
  for (const auto& [path, text] : files) project = project.With(path, text);
  return {project};
}

std::string WhoMayRun(const ProjectLocation& location) {
  const ProjectSettings settings = SettingsOf(location);
  std::vector<std::string> names = kScripted;
  std::erase_if(names, [&](const std::string& name) {
    return !settings.limits.script_ban({*PackageId::Parse(npm::kEcosystem, name), "1.0.0"}).empty();
  });
  return Join(names, " ");
}

struct BuildList {
  std::string client;
  std::string who_runs;
  std::string fields;
  InstallWorld::Files files;
};

TEST_CASE("TheScriptsThatMayRunAreThoseThatTheProjectsManagerRuns") {
  if (!InstallWorld::HasClients()) return;
  const std::string all = "one two yorkie";
  const std::string yaml = "pnpm-workspace.yaml";
  const std::vector<BuildList> lists = {
      {"npm", all},
      {"npm", "", "", {{".npmrc", "ignore-scripts = true ; for safety\r\n"}}},
      {"npm", "two yorkie", R"("allowScripts": {"one": false, "two@2.0.0": false})"},
      {"pnpm", ""},
      {"pnpm", "one", "", {{yaml, "allowBuilds: {one: true, two: false}"}}},
      {"pnpm", "two", "", {{yaml, "onlyBuiltDependencies: [one@2.0.0, two@1.0.0 || 3.0.0]"}}},
      {"pnpm", "one", R"("pnpm": {"onlyBuiltDependencies": ["one"]})"},
      {"pnpm",
       "two",
       R"("pnpm": {"onlyBuiltDependenciesFile": "builds.json"})",
       {{"builds.json", R"(["two"])"}}},
      {"pnpm", "two yorkie", R"("pnpm": {"neverBuiltDependencies": ["one"]})"},
      {"pnpm", all, "", {{".npmrc", "dangerously-allow-all-builds=true"}}},
      {"pnpm", "", "", {{yaml, "ignoreScripts: true\nallowBuilds: {one: true}"}}},
      {"yarn", all},
      {"yarn", "", "", {{".yarnrc", "ignore-scripts true"}}},
      {"yarn", "", "", {{".yarnrc", R"("--install.ignore-scripts" true)"}}},
      {"berry", all, "", {{".npmrc", "ignore-scripts=true"}}},
      {"berry", "two yorkie", R"("dependenciesMeta": {"one": {"built": false}})"},
      {"berry",
       "two",
       R"("dependenciesMeta": {"two@1.0.0": {"built": true}})",
       {{".yarnrc.yml", "enableScripts: false"}}},
      {"bun", "one", R"("trustedDependencies": ["one"])"},
      {"bun", "", R"("trustedDependencies": [])"},
      {"bun",
       "two",
       R"("workspaces": ["m"])",
       {{"m/package.json", R"({"name": "m", "trustedDependencies": ["two"]})"}}},
      {"bun", "", "", {{"bunfig.toml", "[install]\nignoreScripts = true"}}},
      {"bun", "", "", {{".npmrc", "ignore-scripts=true"}}},
  };
  for (const BuildList& list : lists) {
    CAPTURE(list.client, list.fields, list.files);
    InstallWorld world;
    for (const std::string& name : kScripted)
      world.registry().Publish({name, "1.0.0", R"("scripts": {"postinstall": "touch ran"})"});
    world.Write("package.json", ManifestWith(list.fields));
    world.Install(list.client, list.files);
    std::vector<std::string> ran = kScripted;
    std::erase_if(ran, [&](auto& name) { return !world.Has("node_modules/" + name + "/ran"); });
    CHECK(Join(ran, " ") == list.who_runs);

    const ProjectLocation location = Must(ProjectLocation::Of(world.project()));
    CHECK(WhoMayRun(location) == list.who_runs);
    CHECK(WhoMayRun(ProjectOf(Must(CollectProjectFiles(location, {})))) == list.who_runs);
  }
}

TEST_CASE("EachVersionOfAManagerHasItsOwnDefaultForScripts") {
  const auto with = [](std::string_view manager, const std::string& file, const std::string& text) {
    return WhoMayRun(ProjectOf(
        {{"package.json", fmt::format(R"({{"packageManager": "{}"}})", manager)}, {file, text}}));
  };
  CHECK(with("pnpm@9.15.0", "pnpm-lock.yaml", "lockfileVersion: '9.0'") == "one two yorkie");
  CHECK(with("pnpm@11.1.0", "pnpm-lock.yaml", "lockfileVersion: '9.0'").empty());
  CHECK(with("", "pnpm-lock.yaml", "lockfileVersion: '6.0'") == "one two yorkie");
  CHECK(with("yarn@4.19.0", "yarn.lock", "__metadata:\n  version: 8") == "one two yorkie");
  CHECK(with("", "yarn.lock", "__metadata:\n  version: 10").empty());
  // Yarn classic reads that file, and overlooks this plain wish in it.
  CHECK(with("yarn@1.22.22", ".npmrc", "ignore-scripts=true").empty());
  // Bun's own list has only yorkie; ours knows one as well.
  CHECK(with("", "bun.lock", "{}") == "one yorkie");
  CHECK(with("npm@11.19.1", ".npmrc", "allow-scripts=one") == "one two yorkie");
  CHECK(with("npm@12.2.3", ".npmrc", "allow-scripts=one, two") == "one two");
}

TEST_CASE("BuildRunsNoScriptThatTheProjectForbidsAndSaysWhy") {
  // This runtime can run nothing, so a build that tried would fail.
  World world;
  world.Depend({{"one", "1.0.0", R"("scripts": {"postinstall": "exit 1"})"}});
  WriteFile(world.project() / ".npmrc", "ignore-scripts=true\n");
  const ProcessOutput output = world.Run({"build"});
  CHECK(output.status == 0);
  CHECK_CONTAINS(output.err, "does not let one run install scripts: ignore-scripts in .npmrc");
  CHECK_FALSE(Contains(output.err, "Ignoring"));
  CHECK(world.Ask({"image", "inspect", std::string(Trim(output.out))})
            .json["skipped_scripts"]
            .Strings() == std::vector<std::string>{"one@1.0.0"});
}

TEST_CASE("AReleaseWaitsUntilItIsAsOldAsTheProjectWants") {
  World world;
  world.registry().Publish({"kit", "1.0.0"});
  world.registry().Publish(
      {"kit", "1.1.0", "", {}, FormatTimestamp(Now() - (10 * kSecondsPerDay))});
  const auto rules = [&](const char* manager, const char* file, const char* text) {
    WriteFile(
        world.project() / "package.json",
        fmt::format(R"({{"packageManager": "{}", "dependencies": {{"kit": "1.1.0"}}}})", manager));
    WriteFile(world.project() / file, text);
    const Reply reply = world.Ask({"vet"});
    std::filesystem::remove(world.project() / file);
    return reply.RulesOf("kit");
  };
  const std::string waits = "too-new:review";
  CHECK(rules("npm@11", ".npmrc", "min-release-age=11") == waits);
  CHECK(rules("npm@11", ".npmrc", "min-release-age=9").empty());
  CHECK(rules("npm@11", ".npmrc", "before=2021-01-01") == waits);
  CHECK(rules("npm@11", ".npmrc", "min-release-age=11\nmin-release-age-exclude[]=k*").empty());
  const char* yaml = "pnpm-workspace.yaml";
  CHECK(rules("pnpm@10", yaml, "minimumReleaseAge: 15840") == waits);
  CHECK(rules("pnpm@10", yaml, "minimumReleaseAge: 12960").empty());
  CHECK(rules("pnpm@10", yaml, "minimumReleaseAge: 15840\nminimumReleaseAgeExclude: [kit@1.1.0]")
            .empty());
  CHECK(rules("pnpm@10", ".npmrc", "minimum-release-age=15840") == waits);
  CHECK(rules("yarn@4", ".yarnrc.yml", "npmMinimalAgeGate: 1.5w") == waits);
  CHECK(rules("yarn@4", ".yarnrc.yml", "npmMinimalAgeGate: 2w\nnpmPreapprovedPackages: [kit]")
            .empty());
  CHECK(rules("bun@1.3", "bunfig.toml", "[install]\nminimumReleaseAge = 950400") == waits);
  CHECK(rules("bun@1.3", "bunfig.toml", "[install]\nminimumReleaseAge = 777600").empty());

  WriteFile(world.project() / "package.json", R"({"dependencies": {"kit": "1"}})");
  WriteFile(world.project() / ".npmrc", "min-release-age=11");
  CHECK_CONTAINS(world.Ask({"lock"}).text, "later than the project allows (min-release-age in");
  CHECK_FALSE(Contains(Slurp(world.project() / "package-lock.json"), "1.1.0"));
}

TEST_CASE("AProjectsReleaseAgeCannotShortenThePolicys") {
  World world;
  world.Depend({{"kit", "1.0.0", "", {}, FormatTimestamp(Now() - 60)}});
  WriteFile(world.project() / ".npmrc", "min-release-age=0\nmin-release-age-exclude=kit");
  CHECK(world.Ask({"vet"}).RulesOf("kit") == "too-new:review");
}

TEST_CASE("SettingsThatWouldChangeTheInstallAreHonouredOrNamed") {
  const auto ignored = [](InstallWorld::Files files) {
    files.emplace("package.json", "{}");
    return Join(SettingsOf(ProjectOf(files)).ignored, "; ");
  };
  CHECK(ignored({{".npmrc", "save-exact=true\nomit=optional\nfund=false\nmin-release-age=soon"}}) ==
        ".npmrc: min-release-age (no length of time); .npmrc: omit");
  CHECK(ignored({{"pnpm-lock.yaml", ""},
                 {"package.json", R"({"pnpm": {"supportedArchitectures": {}, "overrides": {}}})"},
                 {"pnpm-workspace.yaml", "packages: []\nnodeLinker: hoisted\nnewSetting: 1"}}) ==
        "pnpm-workspace.yaml: newSetting; package.json: pnpm.supportedArchitectures");
  CHECK(ignored({{"yarn.lock", "__metadata:\n  version: 8"},
                 {".npmrc", "ignore-scripts=true"},
                 {".yarnrc.yml", "nodeLinker: pnp\nenableTelemetry: false\nplugins: [a.js]"}}) ==
        ".yarnrc.yml: nodeLinker; .yarnrc.yml: plugins; .npmrc: ignore-scripts");
  CHECK(ignored({{"yarn.lock", ""},
                 {"package.json", R"({"workspaces": {"nohoist": ["a"]}})"},
                 {".yarnrc", "--install.ignore-optional true\nnetwork-timeout 600000"}}) ==
        ".yarnrc: ignore-optional; package.json: workspaces.nohoist");
  CHECK(ignored({{"bun.lock", "{}"},
                 {"package-lock.json", "{}"},
                 {"package.json", R"({"packageManager": "bun@1.3.0"})"},
                 {"bunfig.toml", "[install]\npeer = false\nexact = true\n[test]\nroot = 'a'"}}) ==
        "bunfig.toml: peer; package-lock.json: bun.lock is used instead");
  CHECK(ignored({{".npmrc", "package-lock=false"}}).empty());
  CHECK(ignored({{".npmrc", "package-lock=false"}, {"package-lock.json", "{}"}}) ==
        ".npmrc: package-lock");
  // With no lockfile, nothing shows what another tool's settings would have done.
  CHECK(ignored({{"package.json", R"({"packageManager": "pnpm@10.1.0", "resolutions": {}})"},
                 {"pnpm-workspace.yaml", "packages: [a]"}}) ==
        "pnpm-workspace.yaml: packages; package.json: resolutions");
  CHECK(ignored({{"pnpm-workspace.yaml", "packages: [a]"}}) ==
        "pnpm-workspace.yaml: with no lockfile, npm's rules are used");
}

TEST_CASE("NoTokenInAManagersSettingsLeavesTheMachine") {
  for (const auto& [manager, file, text] : std::vector<std::array<std::string, 3>>{
           {"bun@1.3", "bunfig.toml", "[install]\nscopes.a.token = 'hush'\nignoreScripts = true"},
           {"yarn@1", ".yarnrc", "\"//npm.example/:_authToken\" hush\nignore-scripts true"},
           {"yarn@4", ".yarnrc.yml",
            "enableScripts: false\nnpmScopes: {a: {npmAuthToken: hush, npmMinimalAgeGate: 9}}"}}) {
    const InstallWorld::Files sent = Must(CollectProjectFiles(
        ProjectOf({{"package.json", R"({"packageManager": ")" + manager + "\"}"}, {file, text}}),
        {}));
    CHECK_FALSE(Contains(sent.at(file), "hush"));
    CHECK_FALSE(Contains(Must(WithoutCredentials(file, text)), "hush"));
    CHECK(WhoMayRun(ProjectOf(sent)).empty());
  }
}

TEST_CASE("AVersionOutsideItsRangeInBunsLockfileWaitsForAReviewer") {
  if (!InstallWorld::HasClients()) return;
  InstallWorld world;
  for (const char* version : {"1.0.0", "2.0.0"}) world.registry().Publish({"leaf", version});
  world.registry().Publish({"stem", "1.0.0", R"("dependencies": {"leaf": "^2"})"});
  world.Install("bun", {{"package.json", R"({"dependencies": {"stem": "1"}})"}});
  world.Edit("bun.lock", "2.0.0", "1.0.0");
  world.Edit("bun.lock", IntegrityOf(TarballOf({"leaf", "2.0.0"})),
             IntegrityOf(TarballOf({"leaf"})));
  world.RunClient("bun", {"install", "--frozen-lockfile"});
  CHECK_CONTAINS(Slurp(world.project() / "node_modules/leaf/package.json"), "1.0.0");

  const Reply reply = world.Ask({"vet"});
  CHECK(reply.RulesOf("leaf") == "out-of-range:review");
  CHECK(reply.FindingOf("leaf")["message"].Text() ==
        "the lockfile pins this version, but stem@1.0.0 needs leaf@^2");
  const Json event = Json::Object({{"cwd", world.project().string()},
                                   {"tool_name", "Bash"},
                                   {"tool_input", Json::Object({{"command", "bun install"}})}});
  CHECK_CONTAINS(world.Run({"hook", "claude"}, event.Compact()).out, "out-of-range");
  REQUIRE(world.Run({"review", "approve", "npm:leaf@1.0.0", "--reason", "seen"}).status == 0);
  CHECK_CONTAINS(Slurp(world.Unpack(world.Build()) / "node_modules/leaf/package.json"), "1.0.0");
}

}  // namespace
}  // namespace tidegate::test
