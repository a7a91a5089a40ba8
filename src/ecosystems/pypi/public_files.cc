#include "ecosystems/pypi/public_files.h"

#include "core/pypi/requirement.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/tree_path.h"
#include "resolver/public_text.h"
#include "resolver/pypi/formats/setup_files.h"

namespace tidegate::pypi {
namespace {

constexpr std::string_view kReadInPyproject =
    "project.name project.version project.dynamic project.requires-python project.dependencies "
    "project.optional-dependencies project.scripts project.gui-scripts project.entry-points "
    "build-system dependency-groups tool.uv tool.poetry tool.setuptools tool.pdm.source "
    "tool.pdm.dev-dependencies tool.pdm.resolution tool.pdm.build tool.hatch.build.sources "
    "tool.hatch.build.packages tool.hatch.build.targets.wheel.sources "
    "tool.hatch.build.targets.wheel.packages tool.maturin.python-source "
    "tool.scikit-build.wheel.packages";

Result<std::string> ReadPartsOfPyproject(const std::string& text) {
  const JsonDocument all = TRY(ParseToml(text));
  bool has_dropped = false;
  const JsonDocument kept = TRY(
      JsonDocument::Parse(OnlyKeys(all.root(), Words(kReadInPyproject), has_dropped).Compact()));
  return has_dropped || Contains(text, "#") ? TomlPairs(kept.root().Members(), "\n") + "\n" : text;
}

/// Each table of a Pipfile but its scripts may list packages.
Result<std::string> ReadPartsOfPipfile(const std::string& text) {
  const JsonDocument all = TRY(ParseToml(text));
  TomlEntries tables = all.root().Members();
  std::erase_if(tables, [](const auto& table) { return table.first == "scripts"; });
  return TomlPairs(tables, "\n") + "\n";
}

/// Every line keeps its number.
std::string WithoutRequirementComments(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    const bool is_comment =
        text.starts_with('#') && (kept.empty() || Contains(" \t\r\n", {&kept.back(), 1}));
    if (is_comment) {
      TakeUntil(text, "\r\n");
    } else {
      kept += text.front();
      text.remove_prefix(1);
    }
  }
  return kept;
}

/// A setup.py or setup.cfg that has its requirements, and none of its code or URLs.
std::string PublicSetupFile(std::string_view name, std::string_view text) {
  const bool is_script = name == "setup.py";
  std::string lines;
  for (const std::string& entry :
       is_script ? formats::RequirementsInSetupPy(text) : formats::RequirementsInSetupCfg(text)) {
    const Result<Requirement> requirement = Requirement::ParsePublished(entry);
    if (!requirement || !requirement->url.empty()) continue;
    const std::string plain = requirement->package.name() + requirement->specifier.ToString();
    lines += is_script ? fmt::format("  '{}',\n", plain) : fmt::format("  {}\n", plain);
  }
  if (!is_script) {
    for (const std::string& path : formats::IncludesInSetupCfg(text))
      lines += fmt::format("setup_requires = file: {}\n", path);
  }
  if (lines.empty()) return "";
  return is_script ? "install_requires = [\n" + lines + "]\n"
                   : "[options]\ninstall_requires =\n" + lines;
}

}  // namespace

Result<std::optional<std::string>> PublicText(const std::string& path, const std::string& bytes) {
  const std::string_view name = BaseName(path);
  if (name == "pyproject.toml") return TRY(PublicParts(path, bytes, ReadPartsOfPyproject));
  if (name == "Pipfile") return TRY(PublicParts(path, bytes, ReadPartsOfPipfile));
  if (name.ends_with(".txt") || name.ends_with(".in"))
    return TRY(PublicParts(path, bytes, WithoutRequirementComments));
  if (name == "setup.py" || name == "setup.cfg") return PublicSetupFile(name, bytes);
  if (name.ends_with(".py") || name.ends_with(".cfg")) return std::string();
  return std::nullopt;
}

}  // namespace tidegate::pypi
