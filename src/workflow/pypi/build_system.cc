#include "workflow/pypi/build_system.h"

#include <algorithm>
#include <array>

#include "core/limits.h"
#include "core/toml.h"

namespace tidegate::pypi {
namespace {

bool IsForCompiler(std::string_view path) {
  constexpr std::array kSuffixes = {".c", ".cc", ".cpp", ".cxx", ".pyx"};
  return std::ranges::any_of(kSuffixes, [&](const char* suffix) { return path.ends_with(suffix); });
}

Result<JsonDocument> PyprojectOf(const SourceArchive& source) {
  const auto file = source.files().find("pyproject.toml");
  if (file == source.files().end()) return ParseToml("");
  if (file->second.content.size() > limits::kManifestBytes)
    return Error(Code::kUnsafeArchive, "it is too large");
  return ParseToml(TRY(file->second.content.ReadAll()));
}

}  // namespace

Result<std::vector<Requirement>> ParseBuildRequirements(const std::vector<std::string>& texts) {
  std::vector<Requirement> requirements;
  requirements.reserve(texts.size());
  for (const std::string& text : texts)
    requirements.push_back(TRY(Requirement::ParsePublished(text).While("a build requirement")));
  return requirements;
}

Result<BuildSystem> BuildSystem::Of(const SourceArchive& source) {
  const JsonDocument pyproject = TRY(PyprojectOf(source).While("its pyproject.toml"));
  const JsonView table = pyproject["build-system"];
  BuildSystem system{.backend = table["build-backend"].Text(),
                     .backend_path = table["backend-path"].Strings()};
  std::vector<std::string> requirements = table["requires"].Strings();
  if (system.backend.empty()) {
    system.backend = "setuptools.build_meta:__legacy__";
    requirements.emplace_back("setuptools>=40.8.0");
  }
  system.requirements = TRY(ParseBuildRequirements(requirements));
  system.compiles = std::ranges::any_of(source.files(),
                                        [](const auto& file) { return IsForCompiler(file.first); });
  return system;
}

}  // namespace tidegate::pypi
