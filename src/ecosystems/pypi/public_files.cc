#include "ecosystems/pypi/public_files.h"

#include "core/pypi/requirement.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/tree_path.h"
#include "resolver/public_text.h"
#include "resolver/pypi/formats/group_files.h"
#include "resolver/pypi/formats/ini_file.h"
#include "resolver/pypi/formats/python_source.h"
#include "resolver/pypi/formats/setup_files.h"
#include "resolver/pypi/formats/tool_settings.h"

namespace tidegate::pypi {
namespace {

constexpr std::string_view kReadInPyproject =
    "project.name project.version project.dynamic project.requires-python project.dependencies "
    "project.optional-dependencies project.scripts project.gui-scripts project.entry-points "
    "build-system dependency-groups tool.uv tool.poetry tool.setuptools tool.pdm.source "
    "tool.pdm.dev-dependencies tool.pdm.resolution tool.pdm.build tool.pdm.distribution "
    "tool.pdm.package-type tool.pdm.version tool.setuptools_scm tool.hatch.version "
    "tool.hatch.build.hooks tool.hatch.build.targets.wheel.hooks tool.flit.module "
    "tool.maturin.module-name tool.rye.dev-dependencies tool.hatch.build.sources "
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

Result<std::string> ReadPartsOfToolSettings(const std::string& text) {
  const JsonDocument all = TRY(ParseToml(text));
  const std::string keys =
      fmt::format("{} {} pip solver installer", formats::kUvIndexKeys, formats::kUvLimitKeys);
  bool has_dropped = false;
  const JsonDocument kept =
      TRY(JsonDocument::Parse(OnlyKeys(all.root(), Words(keys), has_dropped).Compact()));
  return TomlPairs(kept.root().Members(), "\n") + "\n";
}

std::string ReadPartsOfSetupCfg(std::string_view text) {
  std::string kept;
  for (const formats::IniSetting& setting : formats::IniSettings(text)) {
    const bool is_read = setting.section.starts_with("options") ||
                         (setting.section == "metadata" && IsAmong(setting.key, "name version"));
    if (!is_read) continue;
    kept += fmt::format("[{}]\n{} = {}\n", setting.section, setting.spelling,
                        ReplaceAll(setting.value, "\n", "\n  "));
  }
  return kept;
}

/// It has the script's requirements and constant arguments, and none of its code.
std::string ReadPartsOfSetupPy(std::string_view text) {
  std::string kept;
  for (const std::string& entry : formats::RequirementsInSetupPy(text)) {
    const Result<Requirement> requirement = Requirement::ParsePublished(entry);
    if (!requirement || !requirement->url.empty()) continue;
    kept += fmt::format("requires = ['{}{}']\n", requirement->package.name(),
                        requirement->specifier.ToString());
  }
  const formats::SetupCall call = formats::SetupCall::In(text);
  if (!call.HasArguments()) return kept;
  kept += "setup(\n";
  for (const auto& [key, json] : call.arguments) {
    const bool is_read = IsAmong(
        key,
        "name version python_requires install_requires extras_require entry_points package_dir");
    kept += fmt::format("  {}={},\n", key, is_read && !json.empty() ? json : "computed");
  }
  return kept + (call.has_unknown ? "  **computed)\n" : ")\n");
}

std::string VersionsOnly(std::string_view module) {
  std::string kept;
  for (const auto& [name, version] : formats::VersionsAssignedIn(module))
    kept += fmt::format("{} = '{}'\n", name, version);
  return kept;
}

}  // namespace

Result<std::optional<std::string>> PublicText(const std::string& path, const std::string& bytes) {
  const std::string_view name = BaseName(path);
  if (name == "pyproject.toml") return TRY(PublicParts(path, bytes, ReadPartsOfPyproject));
  if (name == "Pipfile") return TRY(PublicParts(path, bytes, ReadPartsOfPipfile));
  if (name.ends_with(".txt") || name.ends_with(".in"))
    return TRY(PublicParts(path, bytes, WithoutRequirementComments));
  if (name == "uv.toml" || name == "poetry.toml")
    return TRY(PublicParts(path, bytes, ReadPartsOfToolSettings));
  if (name == "tox.ini") return TRY(PublicParts(path, bytes, formats::ToxNeedsOnly));
  if (name == "setup.cfg") return TRY(PublicParts(path, bytes, ReadPartsOfSetupCfg));
  if (name == "setup.py") return TRY(PublicParts(path, ReadPartsOfSetupPy(bytes)));
  if (name.ends_with(".py")) return VersionsOnly(bytes);
  if (name.ends_with(".cfg") || IsAmong(name, formats::kUnreadPythonFiles)) return std::string();
  return std::nullopt;
}

}  // namespace tidegate::pypi
