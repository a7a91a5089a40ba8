#include "core/digest.h"
#include "core/text.h"
#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

struct Sample {
  const char* name;
  const char* tool;
  /// "<name@version>" stands for that release's hash.
  const char* text;
};

constexpr const char* kManifest = R"({"name": "app", "workspaces": ["member"],
  "dependencies": {"a": "^1.0.0", "b": "^2.0.0"}, "devDependencies": {"old": "npm:b@^1.0.0"}})";
constexpr const char* kMember =
    R"({"name": "member", "version": "1.0.0", "dependencies": {"b": "^1.0.0"}})";

constexpr Sample kBerry = {"yarn.lock", "yarn", R"(__metadata:
  version: 8
"app@workspace:.":
  resolution: "app@workspace:."
  dependencies: {a: "npm:^1.0.0", b: "npm:^2.0.0", old: "npm:b@^1.0.0"}
"member@workspace:member": {resolution: "member@workspace:member", dependencies: {b: "npm:^1.0.0"}}
"a@npm:^1.0.0":
  resolution: "a@npm:1.0.0"
  dependencies: {b: "npm:^1.0.0", mac: "npm:1", gone: "npm:1"}
  dependenciesMeta: {mac: {optional: true}, gone: {optional: true}}
"b@npm:^1.0.0, old@npm:b@^1.0.0": {resolution: "b@npm:1.0.0"}
"b@npm:^2.0.0": {resolution: "b@npm:2.0.0"}
"mac@npm:1": {resolution: "mac@npm:1.0.0", conditions: os=darwin}
"gone@npm:1": {resolution: "gone@npm:1.0.0", conditions: os=win32 & cpu=x64}
)"};

constexpr Sample kPnpm = {"pnpm-lock.yaml", "pnpm", R"(lockfileVersion: '9.0'
importers:
  .:
    dependencies: {a: {specifier: ^1.0.0, version: 1.0.0}, b: {specifier: ^2.0.0, version: 2.0.0}}
    devDependencies: {old: {specifier: 'npm:b@^1.0.0', version: b@1.0.0}}
  member:
    dependencies: {b: {specifier: ^1.0.0, version: 1.0.0}}
packages:
  a@1.0.0: {resolution: {integrity: <a@1.0.0>}}
  b@1.0.0: {resolution: {integrity: <b@1.0.0>}}
  b@2.0.0: {resolution: {integrity: <b@2.0.0>}}
  mac@1.0.0: {resolution: {integrity: <mac@1.0.0>}, os: [darwin]}
  gone@1.0.0: {resolution: {integrity: <mac@1.0.0>}, os: [win32]}
snapshots:
  a@1.0.0: {dependencies: {b: 1.0.0}, optionalDependencies: {mac: 1.0.0, gone: 1.0.0}}
  b@1.0.0: {}
  b@2.0.0: {}
  mac@1.0.0: {}
  gone@1.0.0: {}
)"};

constexpr Sample kClassic = {"yarn.lock", "yarn", R"(a@^1.0.0:
  version "1.0.0"
  integrity <a@1.0.0>
  dependencies:
    b "^1.0.0"
  optionalDependencies:
    mac "1"
    gone "1"
b@^1.0.0, "old@npm:b@^1.0.0":
  version "1.0.0"
  integrity <b@1.0.0>
b@^2.0.0:
  version "2.0.0"
  integrity <b@2.0.0>
mac@1:
  version "1.0.0"
  integrity <mac@1.0.0>
gone@1:
  version "1.0.0"
  integrity <mac@1.0.0>
)"};

constexpr Sample kBun = {"bun.lock", "bun", R"({"lockfileVersion": 1, "workspaces": {
  "": {"dependencies": {"a": "^1.0.0", "b": "^2.0.0"}, "devDependencies": {"old": "npm:b@^1.0.0"}},
  "member": {"name": "member", "dependencies": {"b": "^1.0.0"}},
}, "packages": {
  "a": ["a@1.0.0", "", {"dependencies": {"b": "^1.0.0"},
                        "optionalDependencies": {"mac": "1", "gone": "1"}}, "<a@1.0.0>"],
  "b": ["b@2.0.0", "", {}, "<b@2.0.0>"],
  "old": ["b@1.0.0", "", {}, "<b@1.0.0>"],
  "mac": ["mac@1.0.0", "", {"os": "darwin"}, "<mac@1.0.0>"],
  "gone": ["gone@1.0.0", "", {"os": "win32"}, "<mac@1.0.0>"],
  "member": ["member@workspace:member"],
  "member/b": ["b@1.0.0", "", {}, "<b@1.0.0>"],
  "a/b": ["b@1.0.0", "", {}, "<b@1.0.0>"],
}})"};

constexpr Sample kNpm1 = {"package-lock.json", "tidegate",
                          R"({"lockfileVersion": 1, "dependencies": {
  "a": {"version": "1.0.0", "integrity": "<a@1.0.0>",
        "requires": {"b": "^1.0.0", "mac": "1", "gone": "1"},
        "dependencies": {"b": {"version": "1.0.0", "integrity": "<b@1.0.0>"}}},
  "b": {"version": "2.0.0", "integrity": "<b@2.0.0>"},
  "old": {"version": "npm:b@1.0.0", "integrity": "<b@1.0.0>", "dev": true},
  "mac": {"version": "1.0.0", "integrity": "<mac@1.0.0>", "optional": true},
  "gone": {"version": "1.0.0", "integrity": "<mac@1.0.0>", "optional": true},
  "member": {"version": "file:member", "requires": {"b": "^1.0.0"},
             "dependencies": {"b": {"version": "1.0.0", "integrity": "<b@1.0.0>"}}}
}})"};

constexpr Sample kSamples[] = {kBerry, kPnpm, kClassic, kBun, kNpm1};

void SetUp(World& world, const Sample& sample) {
  std::string text = sample.text;
  for (
      const NpmPackage& package : std::vector<NpmPackage>{
          {"a", "1.0.0",
           R"("dependencies": {"b": "^1.0.0"}, "optionalDependencies": {"mac": "1", "gone": "1"})"},
          {"b", "1.0.0"},
          {"b", "2.0.0"},
          {"mac", "1.0.0", R"("os": ["darwin"])"}}) {
    world.registry().Publish(package);
    text = ReplaceAll(text, fmt::format("<{}@{}>", package.name, package.version),
                      IntegrityOf(TarballOf(package)));
  }
  WriteFile(world.project() / sample.name, text);
  WriteFile(world.project() / "package.json", kManifest);
  WriteFile(world.project() / "member/package.json", kMember);
  WriteFile(world.project() / "pnpm-workspace.yaml", "packages: [member]");
}

std::string VersionAt(const Path& folder) {
  return Must(JsonDocument::Parse(Slurp(folder / "package.json")))["version"].Text();
}

TEST_CASE("EveryFormatInstallsItsOwnVersionsForThisPlatformAlone") {
  for (const Sample& sample : kSamples) {
    INFO(sample.text);
    World world;
    SetUp(world, sample);
    const Path app = world.Unpack(world.Build());
    CHECK(VersionAt(app / "node_modules/b") == "2.0.0");
    CHECK(VersionAt(app / "node_modules/old") == "1.0.0");
    CHECK(VersionAt(app / "node_modules/a/node_modules/b") == "1.0.0");
    CHECK(VersionAt(app / "member/node_modules/b") == "1.0.0");
    CHECK(world.registry().server().CountRequests(NpmRegistry::ArchivePath("mac")) == 0);
    CHECK_FALSE(Exists(world.Unpack(world.Build({"--omit=dev"})) / "node_modules/old"));
  }
}

TEST_CASE("EveryFormatIsRefusedOnceTheManifestHasMovedOn") {
  for (const Sample& sample : kSamples) {
    World world;
    SetUp(world, sample);
    WriteFile(world.project() / "package.json", ReplaceAll(kManifest, "^2.0.0", "^3.0.0"));
    const Reply reply = world.Ask({"build"});
    CHECK(reply.status == 2);
    CHECK_CONTAINS(reply.json["error"]["message"].Text(), "needs b@^3.0.0");
    CHECK_CONTAINS(reply.text, fmt::format("run `{} ", sample.tool));
  }
}

TEST_CASE("BerryBuildPinsTheRegistrysHashAndHoldsItToThat") {
  World world;
  SetUp(world, kBerry);
  const Reply first = world.Ask({"build"});
  CHECK_CONTAINS(first.text, "the registry's hash was taken for 3 packages");
  CHECK_CONTAINS(first.text, world.Build({"--update-runtime"}));
  CHECK_CONTAINS(Slurp(world.project() / "tidegate.lock"), IntegrityOf(TarballOf({"b"})));

  const Path pins = world.project() / "tidegate.lock";
  WriteFile(pins, ReplaceAll(Slurp(pins), IntegrityOf(TarballOf({"b"})), IntegrityOf("another")));
  CHECK(world.Ask({"build"}).RulesOf("b") == "integrity:deny");
}

TEST_CASE("YarnClassicTakesPeersAndBundlesFromTheRegistry") {
  World world;
  std::string text;
  for (const NpmPackage& package : std::vector<NpmPackage>{
           {"view", "1.0.0"},
           {"view", "2.0.0"},
           {"plugin",
            "1.0.0",
            R"("peerDependencies": {"view": "*"}, "dependencies": {"inner": "1"},
               "bundleDependencies": ["inner"])",
            {{"node_modules/inner/package.json",
              R"({"name": "inner", "version": "1.0.0", "bin": "cli.js"})"},
             {"node_modules/inner/cli.js", ""}}},
           {"widget", "1.0.0", R"("dependencies": {"plugin": "1.0.0", "view": "1.0.0"})"}}) {
    world.registry().Publish(package);
    const Hash sha1 = Hash::Of(HashAlgorithm::kSha1, TarballOf(package));
    text += fmt::format(
        "{0}@{1}:\n  version {1}\n  resolved \"https://npm.example/{0}/-/{0}-{1}.tgz#{2}\"\n",
        package.name, package.version, sha1.Hex());
  }
  WriteFile(world.project() / "yarn.lock",
            text + "  dependencies:\n    plugin 1.0.0\n    view 1.0.0\n");
  WriteFile(world.project() / "package.json",
            R"({"dependencies": {"widget": "1.0.0", "view": "2.0.0"}})");
  const Path nested = world.Unpack(world.Build()) / "node_modules/widget/node_modules";
  CHECK(VersionAt(nested / "view") == "1.0.0");
  CHECK(Exists(nested / "plugin/node_modules/.bin/inner"));
}

TEST_CASE("PnpmEdgeToAnotherPackageNeedsAnOverride") {
  World world;
  Sample swapped = kPnpm;
  const std::string text =
      ReplaceAll(kPnpm.text, "{dependencies: {b: 1.0.0}", "{dependencies: {b: a@1.0.0}");
  swapped.text = text.c_str();
  SetUp(world, swapped);
  CHECK(world.Ask({"build"}).RulesOf("a") == "source:deny");
  WriteFile(world.project() / "pnpm-workspace.yaml", "overrides: {a>b: 'npm:a@1'}");
  CHECK(world.Ask({"build"}).status == 0);
}

TEST_CASE("PnpmLockfileCannotClaimAPnpmfileThatIsNotThere") {
  World world;
  Sample swapped = kPnpm;
  const std::string text =
      ReplaceAll(kPnpm.text, "{dependencies: {b: 1.0.0}", "{dependencies: {b: a@1.0.0}") +
      "pnpmfileChecksum: x\n";
  swapped.text = text.c_str();
  SetUp(world, swapped);
  CHECK(world.Ask({"vet"}).RulesOf("a") == "source:deny");
  WriteFile(world.project() / ".npmrc", "# no pnpmfile\nignore-pnpmfile=true\n");
  CHECK(world.Ask({"vet"}).RulesOf("a") == "source:deny");
  WriteFile(world.project() / "pnpm-workspace.yaml", "configDependencies: {catalogs: 1.0.0}");
  CHECK(world.Ask({"vet"}).RulesOf("a") == "source:deny");
  WriteFile(world.project() / "pnpm-workspace.yaml", "configDependencies: {pnpm-plugin-x: 1.0.0}");
  CHECK(world.Ask({"vet"}).status == 0);
  std::filesystem::remove(world.project() / "pnpm-workspace.yaml");
  WriteFile(world.project() / ".npmrc", "pnpmfile = hooks.cjs\n");
  CHECK(world.Ask({"vet"}).status == 0);
  std::filesystem::remove(world.project() / ".npmrc");
  WriteFile(world.project() / ".pnpmfile.cjs", "");
  CHECK(world.Ask({"vet"}).status == 0);
}

}  // namespace
}  // namespace tidegate::test
