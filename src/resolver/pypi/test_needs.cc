#include "resolver/pypi/test_needs.h"

#include <algorithm>

#include "core/limits.h"
#include "core/text.h"
#include "resolver/pypi/formats/python_project.h"

namespace tidegate::pypi {
namespace {

/// Those that say "test" come first.
constexpr std::string_view kUsualGroupFiles =
    "requirements-test.txt requirements-tests.txt requirements_test.txt test-requirements.txt "
    "test_requirements.txt requirements/test.txt requirements/tests.txt requirements/testing.txt "
    "tests/requirements.txt test/requirements.txt requirements-dev.txt requirements_dev.txt "
    "dev-requirements.txt dev_requirements.txt requirements/dev.txt requirements.txt tox.ini";

bool IsTestRunner(std::string_view name) {
  return IsAmong(Cut(name, "-").first, "pytest nose nose2 stestr");
}

bool SaysTests(std::string_view name) {
  return std::ranges::any_of(Words(name, "-_./ "), [](std::string_view word) {
    return IsAmong(word, "test tests testing");
  });
}

void AddCandidate(const RequirementSet& set, const std::set<PackageId>& present,
                  const MarkerEnvironment& environment, std::vector<NeedsOfTests>& candidates) {
  if (set.kind == RequirementSet::Kind::kBase) return;
  std::set<std::string> names;
  for (const Requirement& need : set.requirements) {
    if (need.marker.Holds(environment) && !present.contains(need.package))
      names.insert(need.package.name());
  }
  NeedsOfTests part{
      fmt::format("--{} {}", set.kind == RequirementSet::Kind::kExtra ? "extra" : "group",
                  set.name),
      {names.begin(), names.end()}};
  std::ranges::stable_partition(part.lacking, IsTestRunner);
  if (!names.empty()) candidates.push_back(std::move(part));
}

}  // namespace

std::optional<NeedsOfTests> FindNeedsOfTests(const ProjectFiles& files,
                                             const std::set<PackageId>& present,
                                             const Target& target) {
  const MarkerEnvironment environment = MarkerEnvironment::Of(target);
  // The manifests tell it all, and a lockfile takes long to read.
  ProjectFiles manifests = files;
  manifests.read = [&](std::string_view path,
                       std::uint64_t max_bytes) -> Result<std::optional<std::string>> {
    if (IsAmong(path, "uv.lock pdm.lock pylock.toml")) return std::nullopt;
    return files.read(path, max_bytes);
  };
  std::vector<NeedsOfTests> candidates;
  if (const auto all = PythonProject::Load(manifests, "", {.everything = true}, target)) {
    for (const RequirementSet& set : all->needs)
      AddCandidate(set, present, environment, candidates);
  }
  for (const std::string_view path : Words(kUsualGroupFiles)) {
    if (const auto text = files.read(path, limits::kProjectFileBytes); !text || !*text) continue;
    const auto project =
        PythonProject::Load(manifests, "", {.groups = {std::string(path)}}, target);
    if (!project) continue;
    for (const RequirementSet& set : project->needs) {
      if (set.name == path) AddCandidate(set, present, environment, candidates);
    }
  }
  const bool has_runner = std::ranges::any_of(present, IsTestRunner, &PackageId::name);
  auto best = std::ranges::find_if(candidates, SaysTests, &NeedsOfTests::option);
  if (best == candidates.end() && !has_runner) {
    best = std::ranges::find_if(
        candidates, [](const NeedsOfTests& part) { return IsTestRunner(part.lacking.front()); });
  }
  return best == candidates.end() ? std::nullopt : std::optional(*best);
}

}  // namespace tidegate::pypi
