#include <set>

#include "core/text.h"
#include "resolver/npm/lockfiles/project.h"
#include "support/catch.h"
#include "support/outside_data.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

using Kind = npm::LockEntry::Kind;
using Names = std::set<std::string>;

/// Registry packages in the expectations that are something else here; CONTRIBUTING.md says why.
Names DifferentOnPurpose(const Path& folder) {
  if (folder.filename() == "local-files") return {"sprintf-js@0.0.0"};
  return {};
}

Names ReleasesIn(const npm::LockTree& tree, Kind kind) {
  Names releases;
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind == kind) releases.insert(entry.manifest.name + "@" + entry.manifest.version);
  }
  return releases;
}

Names Listed(JsonView list) {
  const std::vector<std::string> names = list.Strings();
  return {names.begin(), names.end()};
}

void CheckLockfile(const Path& lockfile, const JsonDocument& expected) {
  INFO(lockfile);
  const npm::LockTree tree = Must(npm::Project::Load(lockfile)).tree;
  Names packages = Listed(expected["packages"]);
  for (const std::string& release : DifferentOnPurpose(lockfile.parent_path())) {
    CHECK(packages.erase(release) == 1);
    CHECK((ReleasesIn(tree, Kind::kForeign).contains(release) ||
           ReleasesIn(tree, Kind::kProject).contains(release)));
  }
  CHECK(Join(ReleasesIn(tree, Kind::kRegistry), " ") == Join(packages, " "));
  CHECK(ReleasesIn(tree, Kind::kBundled) == Listed(expected["bundled"]));

  Names refused;
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind == Kind::kForeign) refused.insert(entry.manifest.name);
  }
  for (const JsonView other : expected["non_registry"].Items()) {
    const std::string source = other["source"].Text();
    INFO(other.Dump());
    if (Contains(source, "://") || source.ends_with(".tgz") || Contains(source, ":../")) {
      CHECK(refused.contains(other["name"].Text()));
    }
  }

  // Neither its name nor a Windows editor changes what it says.
  const ProjectFiles saved = ProjectFiles::None().With(
      "renamed", "\xEF\xBB\xBF" + ReplaceAll(Slurp(lockfile), "\n", "\r\n"));
  CHECK(Must(npm::Project::Load(saved, "renamed")).tree.Fingerprint() == tree.Fingerprint());
}

TEST_CASE("LockfilesOfOtherProjectsGiveTheExpectedPackages") {
  const std::optional<Path> data = OutsideData("conformance/lockfiles");
  if (!data) return;
  std::size_t checked = 0;
  for (const Path& file : std::filesystem::recursive_directory_iterator(*data)) {
    const Names names = {"package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"};
    if (!names.contains(file.filename())) continue;
    CheckLockfile(file, Must(JsonDocument::Parse(Slurp(file.string() + ".expected.json"))));
    ++checked;
  }
  CHECK(checked >= 41);
}

}  // namespace
}  // namespace tidegate::test
