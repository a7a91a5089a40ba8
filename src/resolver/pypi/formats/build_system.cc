#include "resolver/pypi/formats/build_system.h"

#include <algorithm>

namespace tidegate::pypi {

Result<BuildSystem> BuildSystem::Of(JsonView pyproject) {
  const JsonView table = pyproject["build-system"];
  BuildSystem system{.backend = table["build-backend"].Text(),
                     .backend_path = table["backend-path"].Strings()};
  TRY(system.Require(table["requires"].Strings()));
  if (system.backend.empty()) {
    system.backend = "setuptools.build_meta:__legacy__";
    TRY(system.Require({"setuptools>=40.8.0"}));
  }
  return system;
}

Status BuildSystem::Require(const std::vector<std::string>& texts) {
  for (const std::string& text : texts)
    requirements.push_back(TRY(Requirement::ParsePublished(text).While("a build requirement")));
  return Ok{};
}

bool BuildSystem::Requires(std::string_view name) const {
  return std::ranges::any_of(requirements,
                             [&](const Requirement& each) { return each.package.name() == name; });
}

}  // namespace tidegate::pypi
