#include <array>

#include "cli/sources/source_world.h"
#include "core/digest.h"
#include "support/served_world.h"

namespace tidegate::test {
namespace {

/// Changes a file, adds one and deletes one. "@/" stands for the package's folder.
constexpr std::string_view kFix = R"(diff --git a/@/index.js b/@/index.js
--- a/@/index.js
+++ b/@/index.js
@@ -1,3 +1,3 @@
 one
-two
+https://user:word@host.example/?two
 three
diff --git a/@/lib/new.js b/@/lib/new.js
new file mode 100644
--- /dev/null
+++ b/@/lib/new.js
@@ -0,0 +1 @@
+new
\ No newline at end of file
diff --git a/@/old.js b/@/old.js
deleted file mode 100644
--- a/@/old.js
+++ /dev/null
@@ -1 +0,0 @@
-old
)";
constexpr std::string_view kFixed = "one\nhttps://user:word@host.example/?two\nthree\n";

std::string FixIn(std::string_view folder) {
  return ReplaceAll(kFix, "@/", folder);
}

NpmPackage Patchable(const std::string& name, const std::string& version = "1.0.0",
                     const std::string& fields = "") {
  return {name, version, fields, {{"index.js", "one\ntwo\nthree\n"}, {"old.js", "old\n"}}};
}

/// A project that has patch-package apply `patch` to left.
void UsePatchPackage(World& world, const std::string& patch,
                     const NpmPackage& left = Patchable("left")) {
  world.registry().Publish(left);
  WriteFile(world.project() / "package.json",
            R"({"dependencies": {"left": "1"}, "scripts": {"postinstall": "patch-package"}})");
  REQUIRE(world.Run({"lock"}).status == 0);
  WriteFile(world.project() / "patches/left+1.0.0.patch", patch);
}

std::string NewFile(std::string_view path, std::string_view line) {
  return fmt::format("--- /dev/null\n+++ b/node_modules/{}\n@@ -0,0 +1 @@\n+{}\n", path, line);
}

/// What Node finds at the end of a route of names.
Listing PackageFoundFrom(const Path& app, const std::string& route) {
  const ProcessOutput found = RunTool(
      "node",
      {"-p",
       "process.argv[1].split(' ').reduce((from, name) => path.dirname(require.resolve(name + "
       "'/package.json', {paths: [from]})), process.cwd())",
       route},
      app);
  INFO(found.err);
  REQUIRE(found.status == 0);
  Listing files = ListTree(std::string(Trim(found.out)));
  std::erase_if(files, [](const auto& file) {
    return Contains(file.first, "node_modules") || Contains(file.first, ".bun-tag-");
  });
  return files;
}

TEST_CASE("PatchedPackagesAreWhatEachPackageManagerInstalls") {
  const std::string declared =
      R"("patchedDependencies": {"@s/left@1.0.0": "fix/a.patch", "resolve@1.0.0": "fix/a.patch"})";
  const std::string needs = R"("dependencies": {"@s/left": "2", "top": "1", "resolve": "1"})";
  for (const auto& [tool, manifest] : std::map<std::string, std::string>{
           {"pnpm", fmt::format(R"({{{}, "pnpm": {{{}}}}})", needs, declared)},
           {"bun", fmt::format("{{{}, {}}}", needs, declared)},
           // yarn puts a patch of its own on top of resolve's.
           {"berry", R"({"dependencies": {"@s/left": "2", "top": "1",
                           "resolve": "patch:resolve@npm%3A1.0.0#~/fix/a.patch"},
              "resolutions": {"@s/left@npm:1": "patch:@s/left@npm:1.0.0#./fix/a.patch"}})"}}) {
    INFO(tool);
    SourceWorld world;
    for (const NpmPackage& package :
         {Patchable("@s/left"), Patchable("@s/left", "2.0.0"), Patchable("resolve"),
          Patchable("top", "1.0.0", R"("dependencies": {"@s/left": "1"})")})
      world.registry().Publish(package);
    world.Write("package.json", manifest);
    world.Write("fix/a.patch", FixIn(""));
    world.Client(tool, {"install"});
    CHECK(world.Run({"vet"}).status == 0);
    const Path app = world.Unpack(world.Build());
    CHECK(Slurp(app / "node_modules/resolve/index.js") == kFixed);
    for (const char* route : {"@s/left", "top", "top @s/left", "resolve"}) {
      INFO(route);
      const std::string differences =
          Differences(PackageFoundFrom(world.project(), route), PackageFoundFrom(app, route));
      INFO(differences);
      CHECK(differences.empty());
    }
  }
}

TEST_CASE("PnpmsLockfileMustKnowEachPatchAsItIs") {
  SourceWorld world;
  world.registry().Publish(Patchable("left"));
  world.Write("package.json", R"({"dependencies": {"left": "1"}})");
  world.Write("pnpm-workspace.yaml", "patchedDependencies:\n  left: a.patch\n");
  world.Write("a.patch", FixIn(""));
  world.Client("pnpm", {"install", "--lockfile-only"});
  const std::string image = world.Build();
  CHECK(Slurp(world.Unpack(image) / "node_modules/left/index.js") == kFixed);
  world.Write("a.patch", ReplaceAll(FixIn(""), "\n", "\r\n"));
  CHECK(world.Build() == image);

  world.Write("a.patch", ReplaceAll(FixIn(""), "+new", "+newer"));
  CHECK_CONTAINS(world.Run({"build"}).err, "a.patch has changed since it was written");
  std::filesystem::remove(world.project() / "a.patch");
  CHECK_CONTAINS(world.Run({"build"}).err, "the project lacks the patch a.patch");
  world.Write("pnpm-workspace.yaml", "patchedDependencies:\n  left: ../a.patch\n");
  CHECK_CONTAINS(world.Run({"build"}).err, "is not a .patch or .diff file of the project");
  world.Write("pnpm-workspace.yaml", "{}");
  CHECK_CONTAINS(world.Run({"build"}).err, "the project no longer has a patch for left");
}

TEST_CASE("APatchThatPnpmPassesOverIsNamedAndNotRecorded") {
  for (const auto& [selector, index, note] : std::vector<std::array<std::string, 3>>{
           {"left", "other\n", "Warning: a.patch does not apply to left@1.0.0"},
           {"left@1.0.0", "2\n", "left@1.0.0 already has the changes of a.patch"}}) {
    SourceWorld world;
    world.registry().Publish({"left", "1.0.0", "", {{"index.js", index}}});
    world.Write("package.json", R"({"dependencies": {"left": "1"}})");
    world.Write("pnpm-workspace.yaml",
                fmt::format("patchedDependencies:\n  {}: a.patch\n", selector));
    world.Write(
        "a.patch",
        "diff --git a/index.js b/index.js\n--- a/index.js\n+++ b/index.js\n@@ -1 +1 @@\n-1\n+2\n");
    world.Client("pnpm", {"install"});
    const ProcessOutput built = world.Run({"build"});
    CHECK_CONTAINS(built.err, note);
    REQUIRE(built.status == 0);
    CHECK_FALSE(Contains(world.Run({"sbom", std::string(Trim(built.out))}).out, "pedigree"));
  }
}

TEST_CASE("PatchPackagesFilesGoToTheirPlacesInOrder") {
  for (const char* tool : {"npm", "yarn"}) {
    INFO(tool);
    SourceWorld world;
    for (const NpmPackage& package :
         {Patchable("@s/left"), Patchable("@s/left", "2.0.0"),
          Patchable("top", "1.0.0", R"("dependencies": {"@s/left": "1"})")})
      world.registry().Publish(package);
    world.Write("package.json", R"({"dependencies": {"@s/left": "2", "top": "1"},
        "scripts": {"postinstall": "patch-package --patch-dir fix"}})");
    world.Client(tool, {"install", "--ignore-scripts"});
    const std::string nested = "node_modules/top/node_modules/@s/left/";
    world.Write("fix/top++@s+left+1.0.0+001+first.patch", FixIn(nested));
    world.Write("fix/top++@s+left+1.0.0+002+second.patch",
                fmt::format("--- a/{0}lib/new.js\n+++ b/{0}lib/new.js\n@@ -1 +1 @@\n-new\n+newer\n",
                            nested));
    const Path app = world.Unpack(world.Build());
    CHECK(Slurp(app / nested / "index.js") == kFixed);
    CHECK(Slurp(app / nested / "lib/new.js") == "newer");
    CHECK(Exists(app / "node_modules/@s/left/old.js"));

    world.Write("fix/gone+1.0.0.patch", FixIn("node_modules/gone/"));
    CHECK_CONTAINS(world.Run({"build"}).err, "fix/gone+1.0.0.patch is for gone");
  }
}

TEST_CASE("AddingChangingOrRemovingAPatchChangesTheImage") {
  World world;
  UsePatchPackage(world, "");
  const Path file = world.project() / "patches/left+1.0.0.patch";
  std::filesystem::remove(file);
  const std::string published = world.Build();
  CHECK_CONTAINS(world.Run({"build"}).err, "Nothing has changed");
  WriteFile(file, FixIn("node_modules/left/"));
  const std::string patched = world.Build();
  CHECK(patched != published);
  CHECK_CONTAINS(world.Run({"diff", published, patched}).out, "1.0.0, with other bytes");
  WriteFile(file, NewFile("left/a.js", "a"));
  CHECK(Slurp(world.Unpack(world.Build()) / "node_modules/left/a.js") == "a\n");
  std::filesystem::remove(file);
  CHECK(world.Build() == published);
}

TEST_CASE("PatchesAreInTheGraphAndBothSboms") {
  World world;
  UsePatchPackage(world, FixIn("node_modules/left/"));
  const std::string sha256 = Digest::Of(FixIn("node_modules/left/")).Hex();
  for (const std::string& subject : {world.Build(), std::string(".")}) {
    const auto compact = [&](std::vector<std::string> arguments) {
      return Must(JsonDocument::Parse(world.Run(std::move(arguments)).out)).root().Dump();
    };
    CHECK_CONTAINS(compact({"graph", subject, "--json"}),
                   R"("patches":[{"file":"patches/left+1.0.0.patch","sha256":")" + sha256);
    CHECK_CONTAINS(
        compact({"sbom", subject}),
        R"("pedigree":{"patches":[{"type":"unofficial","diff":{"url":"patches/left+1.0.0.patch"}}]})");
    const std::string spdx = compact({"sbom", subject, "--format", "spdx"});
    CHECK_CONTAINS(spdx, R"("PATCH_APPLIED","relatedSpdxElement":"SPDXRef-npm-left-1.0.0)");
    CHECK_CONTAINS(spdx, sha256);
  }
}

TEST_CASE("APatchThatDoesNotFitItsPackageIsAnErrorThatNamesIt") {
  World world;
  UsePatchPackage(world, "");
  for (const auto& [patch, reason] : std::vector<std::pair<std::string, std::string>>{
           {ReplaceAll(FixIn("node_modules/left/"), "-two", "-2"),
            "does not apply to left@1.0.0: node_modules/left/index.js: the lines that hunk 1"},
           {FixIn("node_modules/left/lib/"), "the package has no such file"},
           {NewFile("right/index.js", "a"), "it lies outside node_modules/left"},
           {NewFile("left/../right/index.js", "a"), "is not a path inside the package"},
           {NewFile("left/node_modules/right.js", "a"), "among the package's dependencies"},
           {NewFile("left/index.js/a", "a"), "both a file and a folder"},
           {NewFile("left/package.json", R"({"name": "left", "version": "9.0.0"})"),
            "it changes the package's name or version"}}) {
    WriteFile(world.project() / "patches/left+1.0.0.patch", patch);
    for (const char* command : {"build", "vet"}) {
      const ProcessOutput output = world.Run({command});
      CHECK(output.status == 2);
      CHECK_CONTAINS(output.out + output.err, "left+1.0.0.patch");
      CHECK_CONTAINS(output.out + output.err, reason);
    }
  }
  CHECK(world.CountImages() == 0);
}

TEST_CASE("WhatAPatchAddsToAManifestIsJudgedOrInstallsNothing") {
  SourceWorld world;
  const auto manifest = [](std::string_view more) {
    return NewFile("left/package.json",
                   fmt::format(R"({{"name": "left", "version": "1.0.0", {}}})", more));
  };
  UsePatchPackage(world, manifest(R"("dependencies": {"right": "1"})"));
  CHECK_CONTAINS(world.Run({"build"}).err, "A patch has left@1.0.0 depend on right");
  CHECK(world.Requests("right") == 0);

  const std::string file = "patches/left+1.0.0.patch";
  world.Write(file, manifest(R"("bin": {"node": "index.js"})"));
  CHECK(world.Ask({"build"}).RulesOf("left") == "shadowed-command:review");
  world.Write(file, manifest(R"("scripts": {"install": "node index.js"})"));
  for (const char* command : {"build", "vet"})
    CHECK(world.Ask({command}).RulesOf("left") == "new-script:review");
  CHECK(world.Run({"vet", "npm:left@1.0.0"}).status == 0);
  world.ApproveAll();
  const std::string image = world.Build({"--scripts=skip"});

  world.Write(file,
              manifest(R"("scripts": {"install": "node index.js"})") + NewFile("left/a.js", ""));
  CHECK(world.Ask({"vet"}).RulesOf("left") == "new-script:review");
  REQUIRE(world.Run({"review", "revoke", "npm:left"}).status == 0);
  CHECK(world.Ask({"image", "verify", image}).RulesOf("left") == "new-script:review");
}

TEST_CASE("AServerBuildsTheSameImageOfAPatchedProject") {
  ServedWorld world;
  UsePatchPackage(world, FixIn("node_modules/left/"));
  std::filesystem::rename(world.project() / "patches", world.project() / ".fix");
  WriteFile(world.project() / "package.json", R"({"dependencies": {"left": "1"}, "description": "a",
      "scripts": {"postinstall": "patch-package --patch-dir=.fix && echo done"}})");
  const std::string image = world.Build();
  CHECK(Slurp(world.Unpack(image) / "node_modules/left/index.js") == kFixed);
  const std::string token = world.Token("agent");
  world.Start();
  Command command = world.CommandFor({"build", "--server", world.url()});
  command.environment.push_back("TIDEGATE_TOKEN=" + token);
  const ProcessOutput output = Must(RunProcess(command));
  INFO(output.err);
  CHECK(Trim(output.out) == image);
}

TEST_CASE("ScriptsRunPatchedInAMicroVmAndSayNothingOfThePublishedRelease") {
  if (!World::CanBootVms()) return;
  World world(World::Runtime::kReal);
  const auto script = [](std::string_view line) { return NewFile("left/install.sh", line); };
  UsePatchPackage(
      world, script("echo one > made"),
      {"left", "1.0.0", R"("scripts": {"install": "sh install.sh"})", {{"install.sh", "false"}}});
  CHECK(Slurp(world.Unpack(world.Build()) / "node_modules/left/made") == "one\n");
  WriteFile(world.project() / "patches/left+1.0.0.patch", script("cat ~/.ssh/id_rsa"));
  CHECK_CONTAINS(world.Ask({"build"}).RulesOf("left"), "script-secrets:deny");
  CHECK(world.Run({"vet", "npm:left@1.0.0"}).status == 0);
}

}  // namespace
}  // namespace tidegate::test
