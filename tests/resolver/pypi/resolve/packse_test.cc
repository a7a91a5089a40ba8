#include <algorithm>

#include "core/pypi/wheel_tags.h"
#include "core/text.h"
#include "resolver/pypi/resolve/memory_source.h"
#include "support/catch.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

/// The scenarios record an earlier uv's rule for prereleases. These are the answers of uv 0.13,
/// which takes a prerelease exactly when no final release fits.
const std::map<std::string, std::string> kPackseDifferences = {
    // No final release fits. The scenarios expect a failure.
    {"package-only-prereleases-in-range", "a 1.0.0a1"},
    {"transitive-package-only-prereleases-in-range", "a 0.1.0, b 1.0.0a1"},
    {"transitive-prerelease-and-stable-dependency", "a 1.0.0, b 1.0.0, c 2.0.0b1"},
    {"transitive-prerelease-and-stable-dependency-many-versions", "a 1.0.0, b 1.0.0, c 2.0.0b9"},
    {"transitive-prerelease-and-stable-dependency-many-versions-holes",
     "a 1.0.0, b 1.0.0, c 2.0.0b4"},
    // A final release fits. The scenarios expect a newer prerelease, since the range names one.
    {"package-prerelease-specified-mixed-available", "a 0.3.0"},
    {"package-prereleases-specifier-boundary", "a 0.1.0"},
};

Target TargetOfScenario(JsonView scenario) {
  const JsonView options = scenario["options"];
  Target target;
  target.python_version = (options["python"] ? options : scenario)["python"].Text();
  if (options["python_platform"].Text() == "x86_64-manylinux2014") target.glibc_version = "2.17";
  return target;
}

std::string ObstacleInScenario(JsonView scenario, std::string_view name, JsonView release) {
  const Target target = TargetOfScenario(scenario);
  const std::string python = release["requires_python"].Text();
  if (!AdmitsPython(pypi::SpecifierSet::Parse(python).value(),
                    pypi::Version::Parse(target.python_version).value())) {
    return "needs Python " + python;
  }
  const auto is_listed = [&](std::string_view option) {
    return std::ranges::count(scenario["options"][option].Strings(), name) > 0;
  };
  if (release["sdist"].IsTrue() && !is_listed("no_build")) return "";
  std::vector<std::string> tags = release["wheel_tags"].Strings();
  if (tags.empty()) tags = {"py3-none-any"};
  const bool fits = std::ranges::any_of(tags, [&](const std::string& tag) {
    return pypi::WheelTags(target).RankOf("a-1-" + tag + ".whl").has_value();
  });
  return fits && release["wheel"].IsTrue() && !is_listed("no_binary") ? "" : "has no usable file";
}

void AddScenario(JsonView scenario, MemorySource& source) {
  for (const auto& [name, releases] : scenario["packages"].Members()) {
    for (const auto& [version, release] : releases.Members()) {
      std::vector<std::string> requirements = release["requires"].Strings();
      for (const auto& [extra, added] : release["extras"].Members()) {
        for (const std::string& text : added.Strings()) {
          requirements.push_back(fmt::format("{} ; extra == '{}'", text, extra));
        }
      }
      pypi::Offer& offer = source.Add(fmt::format("{} {}", name, version), requirements).offer;
      offer.is_yanked = release["yanked"].IsTrue();
      offer.obstacle = ObstacleInScenario(scenario, name, release);
    }
  }
}

TEST_CASE("PythonResolverAgreesWithPackse") {
  const auto scenarios = Vectors("packse-scenarios");
  if (!scenarios) return;
  CHECK((*scenarios)["cases"].Items().size() == 106);
  for (const JsonView scenario : (*scenarios)["cases"].Items()) {
    const std::string name = scenario["name"].Text();
    MemorySource source;
    AddScenario(scenario, source);
    pypi::Problem problem = Needing(scenario["root"]["requires"].Strings());
    problem.environment = pypi::MarkerEnvironment::Of(TargetOfScenario(scenario));
    const std::string outcome = source.Outcome(problem);
    INFO(name << "\n" << outcome);
    if (kPackseDifferences.contains(name)) {
      CHECK(outcome == kPackseDifferences.at(name));
      continue;
    }
    const JsonView expected = scenario["expected"];
    CHECK(Contains(outcome, "\nso ") != expected["satisfiable"].IsTrue());
    std::set<std::string> choices;
    for (const auto& [package, version] : expected["versions"].Members()) {
      choices.insert(fmt::format("{} {}", package, version.Text()));
    }
    if (!choices.empty()) CHECK(outcome == Join(choices, ", "));
  }
}

}  // namespace
}  // namespace tidegate::test
