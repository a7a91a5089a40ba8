
#include "core/text.h"
#include "resolver/npm/consistency.h"
#include "resolver/npm/lockfiles/project.h"
#include "resolver/npm/sources.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

Result<npm::Project> Load(const std::map<std::string, std::string>& contents) {
  ProjectFiles files = ProjectFiles::None();
  for (const auto& [path, content] : contents) files = files.With(path, content);
  return npm::Project::Load(files, "");
}

TEST_CASE("PackageManagerChoosesBetweenTwoLockfiles") {
  std::map<std::string, std::string> files = {{"yarn.lock", ""},
                                              {"pnpm-lock.yaml", "lockfileVersion: '9.0'"}};
  const Error error = MustFail(Load(files));
  CHECK(error.code() == Code::kBadInput);
  CHECK_CONTAINS(error.message(), "pnpm-lock.yaml and yarn.lock");
  files["package.json"] = R"({"packageManager": "pnpm@9.1.0"})";
  CHECK(Must(Load(files)).lockfile == "pnpm-lock.yaml");
  CHECK(MustFail(Load({{"package.json", "{}"}})).code() == Code::kNotFound);
}

TEST_CASE("LockfileThatCannotBeReadSaysWhy") {
  const auto check = [](const char* name, const char* text, std::string_view complaint) {
    CHECK_CONTAINS(MustFail(Load({{name, text}})).message(), complaint);
  };
  check("yarn.lock", "", "it is empty");
  check("yarn.lock", "# yarn lockfile v1\roops\r", "line 2");
  check("bun.lockb", "", "binary lockfile");
  check("bun.lock", R"({"lockfileVersion": 99})", "lockfileVersion");
  check("bun.lock", "{\n/* a,\n */ \"a\": [1,],\n oops\n}", "line 4");
  check("pnpm-lock.yaml", "lockfileVersion: 5.4", "'5.4'");
  check("yarn.lock", "__metadata:\n  version: 99", "'99'");
  check("yarn.lock", "a@1:\n  version \"1.0.0\n", "line 2");
  for (const char* name : {"yarn.lock", "pnpm-lock.yaml", "bun.lock"}) {
    check(name, "\n<<<<<<< ours\n=======\n>>>>>>> theirs\n", "line 2");
  }
}

TEST_CASE("BerryResolutionsAndExtensionsChooseTheEdges") {
  const npm::LockTree tree =
      Must(Load({{"package.json",
                  R"({"name": "app", "dependencies": {"a": "1"}, "resolutions": {"a/b": "2"}})"},
                 {".yarnrc.yml", "packageExtensions: {a@*: {dependencies: {c: '3'}}}"},
                 {"yarn.lock", R"(__metadata: {version: 8}
"app@workspace:.": {resolution: "app@workspace:.", dependencies: {a: "npm:1"}}
"a@npm:1": {resolution: "a@npm:1.0.0", version: 1.0.0, dependencies: {b: "npm:1"}}
"b@npm:2": {resolution: "b@npm:2.0.0"}
"c@npm:3": {resolution: "c@npm:3.0.0"}
)"}}))
          .tree;
  CHECK(tree.disagreements.empty());
  std::vector<std::string> versions;
  for (const npm::Edge& edge : tree.EdgesFrom("node_modules/a")) {
    versions.push_back(tree.Follow(edge.to)->manifest.version);
  }
  CHECK(Join(versions, " ") == "2.0.0 3.0.0");
}

TEST_CASE("BerryProjectThatLinksToItselfKeepsItsDependencies") {
  const npm::LockTree tree =
      Must(Load({{"package.json",
                  R"({"name": "app", "dependencies": {"a": "1", "self": "link:."}})"},
                 {"yarn.lock", R"(__metadata: {version: 8}
"a@npm:1": {resolution: "a@npm:1.0.0"}
"app@workspace:.": {resolution: "app@workspace:.", dependencies: {a: "npm:1", self: "link:."}}
"self@link:.::locator=app%40workspace%3A.": {resolution: "self@link:.::locator=app%40workspace%3A."}
)"}}))
          .tree;
  CHECK(tree.disagreements.empty());
  CHECK_FALSE(tree.entries.at("node_modules/a").optional);
  CHECK(tree.Follow("node_modules/self") == &tree.entries.at(""));
}

TEST_CASE("LockfileThatSaysNothingOfTheRootDisagreesWithIt") {
  for (const auto& [name, text] : std::map<std::string, std::string>{
           {"pnpm-lock.yaml", "lockfileVersion: '9.0'\nimporters: {member: {}}"},
           {"bun.lock", R"({"lockfileVersion": 1})"}}) {
    const npm::Project project =
        Must(Load({{"package.json", R"({"dependencies": {"a": "1"}})"}, {name, text}}));
    CHECK(Join(project.tree.disagreements, "; ") ==
          "the lockfile lacks the project's own dependencies");
  }
}

TEST_CASE("YarnClassicLockfileFromBeforeAResolutionDisagreesWithIt") {
  const auto disagreements = [](const std::string& lockfile) {
    const char* manifest = R"({"dependencies": {"a": "1"}, "resolutions": {"**/@s/b": "2"}})";
    return Join(
        Must(Load({{"package.json", manifest}, {"yarn.lock", lockfile}})).tree.disagreements, "; ");
  };
  const std::string before = "a@1:\n  version 1.0.0\n";
  CHECK(disagreements(before) == "the lockfile was not written with **/@s/b overridden to 2");
  CHECK(disagreements(before + "\"@s/b@2\":\n  version 2.0.0\n").empty());
}

TEST_CASE("YarnClassicLocksTheProductionRangeOfANameInTwoSections") {
  const npm::LockTree tree =
      Must(Load({{"package.json", R"({"dependencies": {"a": "1", "b": "*"},
                                      "devDependencies": {"a": "2", "b": "2"}})"},
                 {"yarn.lock", "a@1:\n  version 1.0.0\nb@2:\n  version 2.0.0\n"}}))
          .tree;
  REQUIRE(tree.disagreements.empty());
  CHECK_FALSE(tree.entries.at("node_modules/a").dev);
}

TEST_CASE("OverridesThatNpm6IgnoredDoNotSpoilItsLockfile") {
  CHECK(Load({{"package.json", R"({"dependencies": {"a": "^1"}, "overrides": {"a": "1.0.0"}})"},
              {"package-lock.json",
               R"({"lockfileVersion": 1, "dependencies": {"a": {"version": "1.0.0"}}})"}}));
}

TEST_CASE("OverrideAllowsOnlyItsOwnVersionsUnderItsOwnName") {
  const auto complaints = [](const std::string& overrides, const std::string& locked) {
    const npm::LockTree tree =
        Must(Load({{"package.json", R"({"dependencies": {"a": "1"}})"},
                   {"pnpm-workspace.yaml", "overrides: " + overrides},
                   {"pnpm-lock.yaml",
                    fmt::format("lockfileVersion: '9.0'\nsnapshots: {{{0}: {{}}}}\nimporters: "
                                "{{.: {{dependencies: {{a: {{specifier: '1', version: {0}}}}}}}}}",
                                locked)}}))
            .tree;
    const npm::PathSet paths = {"", "node_modules/a"};
    return Join(npm::FindUnmetDependencies(tree, paths), "") +
           Join(npm::FindSwappedPackages(tree, paths), "");
  };
  CHECK(complaints("{a: '2'}", "a@2.0.0").empty());
  CHECK(complaints("{a: '2'}", "a@3.0.0") == "package.json needs a@1, but the lockfile has 3.0.0");
  CHECK_FALSE(complaints("{'a@1>b': '-'}", "a@3.0.0").empty());
  CHECK(complaints("{a: 'npm:other@1'}", "other@1.0.0").empty());
  CHECK(complaints("{b: 'npm:other@1'}", "other@1.0.0") == "node_modules/a");
}

}  // namespace
}  // namespace tidegate::test
