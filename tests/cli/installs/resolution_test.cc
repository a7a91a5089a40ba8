// Has a real package manager lock and install a project, and compares what each package then finds
// with what it finds in the image.

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "cli/installs/install_world.h"
#include "cli/retention/budget_world.h"
#include "core/npm/manifest.h"
#include "core/text.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

namespace fs = std::filesystem;
using Files = InstallWorld::Files;

/// As Node looks for it. Empty if it finds nothing.
Path FindPackage(Path from, const std::string& name) {
  for (; from != from.root_path(); from = from.parent_path()) {
    if (Exists(from / "node_modules" / name / "package.json"))
      return fs::canonical(from / "node_modules" / name);
  }
  return {};
}

npm::Manifest ManifestIn(const Path& folder, npm::ManifestOwner owner) {
  const JsonDocument json = Must(JsonDocument::Parse(Slurp(folder / "package.json")));
  return npm::Manifest::FromJson(json.root(), owner);
}

struct Requirer {
  Path folder;
  npm::Manifest manifest;
};

/// A line for each chain of dependencies from the last of `chain`.
void DescribeFrom(std::vector<Requirer>& chain, const std::string& route, std::string& lines) {
  const Requirer from = chain.back();
  for (const auto& [name, dependency] : from.manifest.dependencies) {
    const Path found = FindPackage(from.folder, name);
    const Requirer* above = chain.size() > 1 ? &chain[chain.size() - 2] : nullptr;
    const bool is_given = above != nullptr && above->manifest.dependencies.contains(name);
    // What such a peer finds depends on what happens to be hoisted.
    if (dependency.kind == npm::Dependency::Kind::kOptionalPeer && !is_given) continue;
    const std::string step = fmt::format("{} > {}", route, name);
    if (found.empty()) {
      lines += step + ": none\n";
      continue;
    }
    const npm::Manifest held = ManifestIn(found, npm::ManifestOwner::kPackage);
    const bool is_shared =
        dependency.IsPeer() && is_given && FindPackage(above->folder, name) == found;
    lines += fmt::format("{}: {}@{}{}{}\n", step, held.name, held.version,
                         is_shared ? ", shared" : "", Exists(found / "own.js") ? ", own" : "");
    if (std::ranges::count(chain, found, &Requirer::folder) > 0) continue;
    chain.push_back({found, held});
    DescribeFrom(chain, step, lines);
    chain.pop_back();
  }
}

/// For the root, and each member in packages/.
std::string DescribeInstall(const Path& project, const Files& files) {
  std::string lines;
  for (const auto& [path, text] : files) {
    if (path != "package.json" &&
        !(path.starts_with("packages/") && path.ends_with("/package.json")))
      continue;
    const Path folder = fs::canonical(project / path).parent_path();
    std::vector<Requirer> chain = {{folder, ManifestIn(folder, npm::ManifestOwner::kProject)}};
    const std::string name = chain.front().manifest.name;
    DescribeFrom(chain, name, lines);
  }
  return lines;
}

/// The files of a folder that holds the package `name`.
Files Folder(const std::string& path, const std::string& name, std::string_view fields = "") {
  const std::string prefix = path.empty() ? "" : path + "/";
  return {{prefix + "own.js", ""},
          {prefix + "package.json",
           fmt::format(R"({{"name": "{}", "version": "1.0.0", "private": true{}{}}})", name,
                       fields.empty() ? "" : ", ", fields)}};
}

Files Together(std::vector<Files> parts) {
  Files all;
  for (Files& part : parts) all.merge(part);
  return all;
}

/// A root whose members are in packages/.
Files Workspace(std::string_view fields = "", std::string_view pnpm_settings = "") {
  return Together(
      {Folder(
           "", "app",
           fmt::format(R"("workspaces": ["packages/*"]{}{})", fields.empty() ? "" : ", ", fields)),
       {{"pnpm-workspace.yaml", fmt::format("packages: [packages/*]\n{}", pnpm_settings)}}});
}

class Comparison : public InstallWorld {
 public:
  Comparison(const std::string& client, const Files& files) : files_(files) {
    for (const char* version : {"1.0.0", "2.0.0", "3.0.0"}) registry().Publish({"leaf", version});
    registry().Publish({"stem", "1.0.0", R"("dependencies": {"leaf": "1.0.0"})"});
    registry().Publish({"plugin", "1.0.0", R"("peerDependencies": {"leaf": "*"})"});
    registry().Publish({"extra", "1.0.0", R"("optionalDependencies": {"leaf": "1.0.0"})"});
    registry().Publish({"inner"});
    registry().Publish(
        {"bundler",
         "1.0.0",
         R"("dependencies": {"inner": "1", "plugin": "1"}, "bundleDependencies": ["inner"],
            "peerDependencies": {"leaf": "*"})",
         {{"node_modules/inner/package.json", R"({"name": "inner", "version": "1.0.0"})"}}});
    Install(client, files);
    expected = DescribeInstall(project(), files);
    std::vector<Path> installed;
    for (fs::recursive_directory_iterator each(project()); each != end(each); ++each) {
      const Path name = each->path().filename();
      if (IsAmong(name.string(), "pnpm-lock.yaml yarn.lock bun.lock package-lock.json"))
        lockfiles += Slurp(*each);
      if (name != "node_modules") continue;
      installed.push_back(*each);
      each.disable_recursion_pending();
    }
    for (const Path& folder : installed) fs::remove_all(folder);
  }

  /// Builds the project, and lays the image's /app over a copy of it.
  std::string DescribeImage() {
    const ProcessOutput built = Run({"build"});
    notes = built.err;
    INFO(notes);
    REQUIRE(built.status == 0);
    const Path app = Unpack(std::string(Trim(built.out)));
    fs::copy(project(), app, fs::copy_options::recursive | fs::copy_options::skip_existing);
    return DescribeInstall(app, files_);
  }

  std::string expected;
  std::string lockfiles;
  std::string notes;

 private:
  Files files_;
};

/// `telling` is a line that shows what the project is for.
void CheckInstallsAs(std::string_view clients, const Files& files, std::string_view telling) {
  if (!InstallWorld::HasClients()) return;
  for (const std::string_view client : Words(clients)) {
    CAPTURE(client);
    Comparison world(std::string(client), files);
    INFO(world.lockfiles);
    CHECK_CONTAINS(world.expected, std::string(telling) + "\n");
    world.CheckPasses();
    CHECK(world.DescribeImage() == world.expected);
  }
}

constexpr std::string_view kCopyingClients = "pnpm yarn berry bun";
constexpr std::string_view kLeafPeer = R"("peerDependencies": {"leaf": "*"})";

TEST_CASE("AChainOfFoldersInstallsAsItsManagerInstallsIt") {
  const auto chain = [](std::string_view protocol) {
    const auto needs = [&](std::string_view name, std::string_view path) {
      return fmt::format(R"("dependencies": {{"{}": "{}:{}", "stem": "1"}})", name, protocol, path);
    };
    return Together(
        {Folder("", "app", needs("first", "./libs/first")),
         Folder("libs/first", "first", needs("second", "../second")),
         Folder("libs/second", "second", needs("third", "./deep/third")),
         Folder("libs/second/deep/third", "third", R"("dependencies": {"leaf": "2"})")});
  };
  const std::string_view telling = "app > first > second > third > leaf: leaf@2.0.0";
  CheckInstallsAs("npm pnpm yarn berry", chain("file"), telling);
  // Bun installs nothing for a folder that another folder brings.
  CheckInstallsAs("bun", chain("file"), "app > first > second > third: none");
  CheckInstallsAs("berry", chain("portal"), telling);
}

TEST_CASE("ACopiedFolderSharesThePeerOfEachDependant") {
  const auto member = [](const std::string& name, std::string_view leaf) {
    return Folder(
        "packages/" + name, name,
        fmt::format(R"("dependencies": {{"lib": "file:../../libs/lib", "leaf": "{}"}})", leaf));
  };
  const Files one =
      Together({Workspace(R"("dependencies": {"leaf": "1"})"), member("a", "2"),
                Folder("libs/lib", "lib",
                       R"("peerDependencies": {"leaf": "*"}, "dependencies": {"stem": "1"})")});
  CheckInstallsAs(kCopyingClients, one, "a > lib > leaf: leaf@2.0.0, shared");
  CheckInstallsAs("bun", Together({one, {{"bunfig.toml", "install.linker = 'hoisted'"}}}),
                  "a > lib > leaf: leaf@2.0.0, shared");
  // Yarn classic hoists one copy for both, and so gives b the wrong peer.
  CheckInstallsAs("pnpm berry bun", Together({one, member("b", "3")}),
                  "b > lib > leaf: leaf@3.0.0, shared");
}

TEST_CASE("APeerIsHandedDownAChainOfCopiedFolders") {
  CheckInstallsAs(
      "pnpm berry",
      Together(
          {Workspace(R"("dependencies": {"leaf": "1"})"),
           Folder("packages/a", "a",
                  R"("dependencies": {"lib": "file:../../libs/lib", "leaf": "2"})"),
           Folder("libs/lib", "lib",
                  fmt::format(R"({}, "dependencies": {{"inner": "file:../inner", "plugin": "1"}})",
                              kLeafPeer)),
           Folder("libs/inner", "inner", kLeafPeer)}),
      "a > lib > inner > leaf: leaf@2.0.0, shared");
}

TEST_CASE("AnInjectedMemberHasItsDependantsPeerAndKeepsItsOwn") {
  const Files lib = Folder("packages/lib", "lib",
                           fmt::format(R"({}, "devDependencies": {{"leaf": "1"}})", kLeafPeer));
  const std::string needs = R"("dependencies": {"lib": "workspace:*", "leaf": "2"})";
  const std::string_view telling = "a > lib > leaf: leaf@2.0.0, shared";
  CheckInstallsAs(
      "pnpm",
      Together({Workspace(), lib,
                Folder("packages/a", "a",
                       needs + R"(, "dependenciesMeta": {"lib": {"injected": true}})")}),
      telling);
  CheckInstallsAs("pnpm",
                  Together({Workspace("", "injectWorkspacePackages: true"), lib,
                            Folder("packages/a", "a", needs)}),
                  telling);
}

TEST_CASE("AFolderIsLinkedUnlessOnlyACopyFindsItsPeers") {
  if (!InstallWorld::HasClients()) return;
  const auto project = [](std::string_view leaf) {
    return Together(
        {Workspace(R"("dependencies": {"leaf": "1"})"),
         Folder("packages/a", "a",
                fmt::format(R"("dependencies": {{"lib": "file:../../lib", "leaf": "{}"}})", leaf)),
         Folder("lib", "lib", kLeafPeer),
         {{".gitignore", "made.js"}, {"lib/made.js", ""}, {"lib/.env", "KEY=hush"}}});
  };
  Comparison same("pnpm", project("1"));
  CHECK(fs::is_symlink(same.Unpack(same.Build()) / "node_modules/lib"));

  Comparison other("pnpm", project("2"));
  other.DescribeImage();
  CHECK_CONTAINS(other.notes, "The image holds a copy of ./lib");
  other.Write("lib/own.js", "changed");
  const Path copy = other.Unpack(other.Build()) / "packages/a/node_modules/lib";
  CHECK(Must(ListDirectory(copy)) == std::vector{copy / "own.js", copy / "package.json"});
  CHECK(Slurp(copy / "own.js") == "changed");
  // Its recipe could not build it again, so it is never evicted.
  const std::string image = other.Build();
  LetDaysPass(other);
  CHECK(StandingOf(other, image) == "built from its project's source");

  other.WriteAll(Folder("lib", "lib",
                        R"("exports": {".": {"import": "./dist/a.js", "require": "./own.js"}})"));
  CHECK_CONTAINS(other.Run({"build"}).err, "the source has no lib/dist yet");
  other.Unpack(other.Build());
  CHECK(fs::read_symlink(copy / "dist") == "../../../../lib/dist");
}

TEST_CASE("AFolderThatGainedADependencyMakesTheLockfileOutOfDate") {
  if (!InstallWorld::HasClients()) return;
  for (const std::string_view client : Words(kCopyingClients)) {
    CAPTURE(client);
    Comparison world(std::string(client),
                     Together({Folder("", "app", R"("dependencies": {"lib": "file:./lib"})"),
                               Folder("lib", "lib")}));
    world.WriteAll(Folder("lib", "lib", R"("dependencies": {"leaf": "1"})"));
    CHECK_CONTAINS(world.Ask({"build"}).text,
                   "lib/package.json needs leaf@1, but the lockfile has none");
  }
}

TEST_CASE("LinksInstallAsTheirManagerInstallsThem") {
  const Files files =
      Together({Folder("", "app", R"("dependencies": {"leaf": "link:./own", "plugin": "1"})"),
                Folder("own", "leaf")});
  const std::string_view telling = "app > plugin > leaf: leaf@1.0.0, shared, own";
  CheckInstallsAs("pnpm yarn berry", files, telling);
  CheckInstallsAs("pnpm", Together({files, {{".npmrc", "exclude-links-from-lockfile=true"}}}),
                  telling);
}

TEST_CASE("PnpmSettingsThatChangeTheLockfileAreFollowed") {
  const Files members = Together(
      {Folder(
           "packages/a", "a",
           R"("dependencies": {"b": "workspace:*", "leaf": "2", "plugin": "1", "lib": "file:../../lib"})"),
       Folder(
           "packages/b", "b",
           R"("dependencies": {"stem": "1", "near": "link:../../near"}, "optionalDependencies": {"extra": "1"})"),
       Folder("lib", "lib", kLeafPeer), Folder("near", "near")});
  for (const char* settings :
       {"sharedWorkspaceLockfile: false", "excludeLinksFromLockfile: true",
        "autoInstallPeers: false\ndedupePeers: true\npeersSuffixMaxLength: 1",
        "ignoredOptionalDependencies: [ext*]",
        "lockfileIncludeTarballUrl: true\nresolutionMode: time-based",
        "overrides: {'stem>leaf': '3', 'extra>leaf': '-'}", "overrides: {stem: 'link:./near'}",
        "overrides: {stem: 'file:./near'}\nexcludeLinksFromLockfile: true",
        "packageExtensions: {plugin: {dependencies: {stem: '1'}}}"}) {
    CAPTURE(settings);
    CheckInstallsAs("pnpm",
                    Together({Workspace(R"("dependencies": {"leaf": "3"})", settings), members}),
                    "a > plugin > leaf: leaf@2.0.0, shared");
  }
}

TEST_CASE("AMemberThatARangeOrAnAliasNamesIsLinked") {
  const auto project = [](std::string_view spec, std::string_view settings = "") {
    return Together({Workspace("", settings), Folder("packages/leaf", "leaf"),
                     Folder("packages/a", "a", fmt::format(R"("dependencies": {{{}}})", spec))});
  };
  const std::string_view linked = "a > leaf: leaf@1.0.0, own";
  CheckInstallsAs("npm yarn berry bun", project(R"("leaf": "^1")"), linked);
  CheckInstallsAs("pnpm", project(R"("leaf": "^1")", "linkWorkspacePackages: true"), linked);
  CheckInstallsAs("pnpm",
                  project(R"("leaf": "^1", "stem": "1")",
                          "linkWorkspacePackages: deep\nexcludeLinksFromLockfile: true"),
                  "a > stem > leaf: leaf@1.0.0, own");
  CheckInstallsAs("pnpm bun", project(R"("other": "workspace:leaf@*")"),
                  "a > other: leaf@1.0.0, own");
  const std::string_view fetched = "a > leaf: leaf@1.0.0";
  CheckInstallsAs("pnpm", project(R"("leaf": "^1")"), fetched);
  CheckInstallsAs("berry",
                  Together({project(R"("leaf": "^1")"),
                            {{".yarnrc.yml", "enableTransparentWorkspaces: false"}}}),
                  fetched);
  CheckInstallsAs("bun",
                  Together({project(R"("leaf": "^1")"),
                            {{"bunfig.toml", "install.linkWorkspacePackages = false"}}}),
                  fetched);
}

TEST_CASE("NestedOverridesAndResolutionsAreFollowed") {
  const auto root = [](std::string_view rules) {
    return Together(
        {Folder("", "app",
                fmt::format(R"("dependencies": {{"stem": "1", "leaf": "2"}}, {})", rules)),
         Folder("own", "leaf")});
  };
  const std::string_view telling = "app > stem > leaf: leaf@3.0.0";
  CheckInstallsAs("npm bun", root(R"("overrides": {"stem": {"leaf": "3"}})"), telling);
  CheckInstallsAs("bun", root(R"("overrides": {"stem@1": {".": "1.0.0", "leaf": "$leaf"}})"),
                  "app > stem > leaf: leaf@2.0.0");
  CheckInstallsAs("yarn berry bun", root(R"("resolutions": {"stem/leaf": "3"})"), telling);
  CheckInstallsAs("yarn bun", root(R"("resolutions": {"**/stem/leaf": "3"})"), telling);
  CheckInstallsAs("yarn berry", root(R"("resolutions": {"stem/leaf": "file:./own"})"),
                  "app > stem > leaf: leaf@1.0.0, own");
}

TEST_CASE("AnOverrideThatBunsLockfileLacksMakesItOutOfDate") {
  if (!InstallWorld::HasClients()) return;
  Comparison world(
      "bun",
      Folder("", "app", R"("dependencies": {"stem": "1"}, "overrides": {"stem": {"leaf": "3"}})"));
  world.Edit("package.json", R"("leaf": "3")", R"("leaf": "2")");
  CHECK_CONTAINS(world.Ask({"vet"}).text, "was not written with stem>leaf overridden to 2");
}

TEST_CASE("APackageSharesThePeerOfEachMemberThatUsesIt") {
  const auto member = [](const std::string& name, std::string_view leaf) {
    return Folder(
        "packages/" + name, name,
        fmt::format(R"("dependencies": {{"plugin": "1", "bundler": "1", "leaf": "{}"}})", leaf));
  };
  const Files files = Together({Workspace(), member("a", "2"), member("b", "3")});
  CheckInstallsAs("pnpm berry bun", files, "b > plugin > leaf: leaf@3.0.0, shared");
  CheckInstallsAs("bun", Together({files, {{"bunfig.toml", "install.linker = 'hoisted'"}}}),
                  "b > leaf: leaf@3.0.0");
}

TEST_CASE("TheNodeThatPnpmLocksIsLeftToTheRuntime") {
  World world;
  WriteFile(world.project() / "package.json", R"({"devDependencies": {"node": "runtime:*"}})");
  const auto lock_from = [&](std::string_view site) {
    WriteFile(world.project() / "pnpm-lock.yaml", fmt::format(R"(lockfileVersion: '9.0'
importers:
  .: {{devDependencies: {{node: {{specifier: 'runtime:*', version: 'runtime:24.4.0'}}}}}}
packages:
  node@runtime:24.4.0:
    resolution:
      type: variations
      variants:
        - resolution: {{type: binary, url: '{}/download/release/v24.4.0/node-linux-x64.tar.gz'}}
snapshots:
  node@runtime:24.4.0: {{}}
)",
                                                              site));
    return world.Ask({"vet"});
  };
  CHECK(lock_from("https://nodejs.org").status == 0);
  CHECK(lock_from("https://files.example").RulesOf("node") == "source:deny");
}

}  // namespace
}  // namespace tidegate::test
