#include <set>

#include "core/text.h"
#include "resolver/pypi/sample_project.h"
#include "support/catch.h"
#include "support/outside_data.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

void CheckListedRequirements(const pypi::PythonProject& project, JsonView expected) {
  std::set<std::string> needs;
  std::set<std::string> constraints;
  std::set<std::string> hashes;
  for (const JsonView entry : expected.Items()) {
    if (entry["url"]) continue;
    const std::string text =
        fmt::format("{}[{}]{}{}{}", entry["name"].Text(), Join(entry["extras"].Strings(), ","),
                    entry["specifier"].Text(), entry["marker"] ? ";" : "", entry["marker"].Text());
    (entry["constraint"].IsTrue() ? constraints : needs)
        .insert(Must(pypi::Requirement::Parse(text)).ToString());
    for (const auto& hash : entry["hashes"].Strings()) hashes.insert(entry["name"].Text() + hash);
  }
  CHECK(NeedsOf(project) == Join(needs, ", "));
  for (const pypi::Requirement& one : project.constraints) {
    CHECK(constraints.erase(one.ToString()) == 1);
  }
  CHECK(constraints.empty());
  for (const auto& package : project.locked.value_or(std::vector<pypi::LockedPackage>())) {
    for (const Hash& hash : package.hashes) {
      CHECK(hashes.erase(package.name + "sha256:" + hash.Hex()) == 1);
    }
  }
  CHECK(hashes.empty());
}

void CheckPythonLockfile(const Path& file, const JsonDocument& expected) {
  INFO(file);
  const ProjectFiles files = ProjectFiles::OnHost(file.parent_path());
  const auto project =
      Must(pypi::PythonProject::Load(files, file.filename(), {.everything = true}, {}));
  // Different on purpose: pins with no hashes are needs, to be resolved, and make no lockfile.
  if (project.locked) {
    const std::vector<std::string> listed = expected["packages"].Strings();
    CHECK(LockedOf(project) == Join(std::set(listed.begin(), listed.end()), " "));
  } else {
    CHECK(expected["requirements"]);
  }
  if (expected["requirements"]) CheckListedRequirements(project, expected["requirements"]);

  std::set<std::string> others;
  for (const auto& foreign : project.foreign) others.insert(foreign.name);
  for (const auto& member : project.members) others.insert(member.name);
  for (const JsonView entry : expected["non_registry"].Items()) {
    // Different on purpose: uv's virtual project is a list of needs, with nothing to import.
    if (entry["source"].Text() != "virtual:.") CHECK(others.erase(entry["name"].Text()) == 1);
  }
  CHECK(others.empty());
  // It can also be read for the target alone.
  Must(pypi::PythonProject::Load(files, file.filename(), {}, {}));
}

TEST_CASE("Python lockfiles of other projects give the packages that their own tools see") {
  const std::optional<Path> root = OutsideData("conformance/lockfiles");
  if (!root) return;
  for (const char* format : {"pylock", "requirements", "pipfile", "poetry", "uv"}) {
    int checked = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(*root / format)) {
      const std::string path = entry.path();
      if (!path.ends_with(".expected.json")) continue;
      CheckPythonLockfile(Cut(path, ".expected.json").first,
                          Must(JsonDocument::Parse(Slurp(path))));
      ++checked;
    }
    CHECK(checked >= 4);
  }
}

}  // namespace
}  // namespace tidegate::test
