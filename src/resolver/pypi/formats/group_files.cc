#include "resolver/pypi/formats/group_files.h"

#include <algorithm>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/pypi/formats/file_choice.h"
#include "resolver/pypi/formats/ini_file.h"
#include "resolver/pypi/formats/project_text.h"

namespace tidegate::pypi::formats {
namespace {

bool IsToxNeed(const IniSetting& setting) {
  return setting.section == "testenv" && IsAmong(setting.key, "deps extras");
}

/// Whether tox would decide on a line by the environment's name, or fill something in.
bool DependsOnToxEnvironment(std::string_view line) {
  const std::string_view word = Words(line).front();
  return Contains(line, "{") || word.ends_with(':');
}

Result<RequirementsFile> ReadToxNeeds(const ProjectFiles& files, const std::string& path) {
  const std::optional<std::string> text = TRY(ReadText(files, path, limits::kManifestBytes));
  if (!text) return Error(Code::kBadInput, "{} does not exist", files.NameOf(path));
  std::string lines;
  bool has_skipped = false;
  for (const IniSetting& setting : IniSettings(*text)) {
    if (!IsToxNeed(setting)) continue;
    const std::string value = ReplaceAll(setting.value, "{toxinidir}/", "");
    for (const std::string_view line : Words(value, "\n")) {
      if (DependsOnToxEnvironment(line)) {
        has_skipped = true;
      } else {
        lines += setting.key == "deps" ? fmt::format("{}\n", line) : fmt::format(".[{}]\n", line);
      }
    }
  }
  RequirementsFile file = TRY(RequirementsFile::Read(files.With(path, lines), path));
  if (has_skipped) file.declared.ignored.push_back(path + ": what only some environments need");
  return file;
}

}  // namespace

bool NamesGroupFile(std::string_view group) {
  return KindOfProjectFile(group) == ProjectFileKind::kRequirements || BaseName(group) == "tox.ini";
}

Result<RequirementsFile> ReadGroupFile(const ProjectFiles& files, const std::string& path) {
  const std::optional<std::string> inside = ResolvePath("", path);
  if (!inside) {
    return Error(Code::kBadInput, "{:.200} is outside the project", path)
        .Hint("give --group the file's path from the project's folder");
  }
  return path.ends_with(".ini") ? ReadToxNeeds(files, *inside)
                                : RequirementsFile::Read(files, *inside);
}

Status AddGroupFiles(Reading& reading, Declared& root) {
  PythonProject& project = reading.project;
  for (const std::string& path : reading.selection.groups) {
    if (!NamesGroupFile(path)) continue;
    RequirementsFile file = TRY(ReadGroupFile(reading.files, path));
    for (const auto& [dependency, hashes, place, is_constraint] : file.entries) {
      const std::optional<std::string> version = dependency.specifier.ExactVersion();
      if (version && !hashes.empty() && reading.Wants(dependency.marker))
        project.group_file_pins.push_back({dependency.name, *version, hashes});
    }
    root.groups[path] = std::exchange(file.declared.base, {});
    root.Add(file.declared);
    project.has_group_files = true;
    std::erase_if(project.ignored,
                  [&](const std::string& text) { return text.starts_with(path + ": "); });
  }
  return Ok{};
}

std::string ToxNeedsOnly(std::string_view text) {
  std::string kept = "[testenv]\n";
  for (const IniSetting& setting : IniSettings(text)) {
    if (IsToxNeed(setting))
      kept += fmt::format("{} = {}\n", setting.key, ReplaceAll(setting.value, "\n", "\n  "));
  }
  return kept;
}

}  // namespace tidegate::pypi::formats
