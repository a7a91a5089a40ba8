#include "resolver/pypi/sample_project.h"

#include <set>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "support/catch.h"
#include "support/temp_dir.h"

namespace tidegate::test {

Result<pypi::PythonProject> LoadSample(const SampleFiles& sample, const Selection& selection,
                                       const std::string& named) {
  const TempDir folder;
  for (const auto& [path, content] : sample) WriteFile(folder / path, content);
  return pypi::PythonProject::Load(ProjectFiles::OnHost(folder.path()), named, selection, {});
}

std::string RefusalOf(const SampleFiles& sample, const Selection& selection,
                      const std::string& named) {
  const Error error = MustFail(LoadSample(sample, selection, named));
  CHECK(error.code() == Code::kBadInput);
  return error.message() + " / " + error.hint();
}

std::string NeedsOf(const pypi::PythonProject& project) {
  std::vector<std::string> sets;
  for (const pypi::RequirementSet& set : project.needs) {
    std::set<std::string> texts;
    for (const pypi::Requirement& need : set.requirements) texts.insert(need.ToString());
    sets.push_back((set.name.empty() ? "" : set.name + ": ") + Join(texts, ", "));
  }
  return Join(sets, " | ");
}

std::string LockedOf(const pypi::PythonProject& project) {
  std::set<std::string> releases;
  for (const pypi::LockedPackage& package : project.locked.value()) {
    releases.insert(pypi::NormalizeName(package.name) + "@" + package.version);
  }
  return Join(releases, " ");
}

std::string MembersOf(const pypi::PythonProject& project) {
  std::set<std::string> members;
  for (const tidegate::Member& member : project.members) {
    members.insert(member.name + "=" + Join(member.import_roots, ","));
  }
  return Join(members, " ");
}

std::string ForeignOf(const pypi::PythonProject& project) {
  std::string text;
  for (const auto& [name, origin, location, source, version] : project.foreign) {
    text += fmt::format("{}, {}, {}\n", name, origin.words, location);
  }
  return text;
}

}  // namespace tidegate::test
