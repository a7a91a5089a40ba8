#include "resolver/pypi/formats/python_project.h"

#include <algorithm>

#include "core/limits.h"
#include "core/text.h"
#include "resolver/pypi/formats/file_choice.h"
#include "resolver/pypi/formats/group_files.h"
#include "resolver/pypi/formats/locks.h"
#include "resolver/pypi/formats/own_projects.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/requirements_file.h"
#include "resolver/pypi/formats/tool_settings.h"
#include "resolver/version_files.h"

namespace tidegate::pypi {
namespace {

Result<JsonDocument> ReadChosenFile(const ProjectFiles& files, const std::string& path) {
  auto document = TRY(formats::ReadDocument(files, path, limits::kProjectFileBytes));
  if (!document) return Error(Code::kBadInput, "{} does not exist", files.NameOf(path));
  return *std::move(document);
}

/// `listed` is what a manifest of another kind than the folder's own package says.
Status SelectFrom(formats::Declared listed, bool with_own_package, formats::Reading& reading) {
  TRY(formats::AddGroupFiles(reading, listed));
  reading.has_read_pyproject = with_own_package;
  return SelectNeeds(TRY(with_own_package ? OwnProjects::OfFolder(listed, reading)
                                          : OwnProjects::Of(std::move(listed), reading)),
                     reading);
}

Status ReadRequirementsManifest(const FileChoice& choice, bool is_lockfile_named,
                                formats::Reading& reading) {
  PythonProject& project = reading.project;
  const auto file = TRY(formats::RequirementsFile::Read(reading.files, project.manifest));
  TRY(SelectFrom(file.declared, choice.has_own_package, reading));
  if (!file.is_hashed || is_lockfile_named) return Ok{};
  if (!project.lockfile.empty()) {
    project.ignored.push_back(
        fmt::format("{}: {} is used instead", project.lockfile, project.manifest));
  }
  project.lockfile = project.manifest;
  project.locked.emplace();
  reading.environment.is_any_platform = reading.selection.any_platform;
  return file.Lock(reading);
}

Status ReadChosenManifest(const FileChoice& choice, bool is_lockfile_named,
                          formats::Reading& reading) {
  const std::string& path = reading.project.manifest;
  const ProjectFileKind kind = KindOfProjectFile(path);
  if (kind == ProjectFileKind::kRequirements)
    return ReadRequirementsManifest(choice, is_lockfile_named, reading);
  if (kind != ProjectFileKind::kPipfile) return SelectFrom({}, true, reading);
  const JsonDocument pipfile = TRY(ReadChosenFile(reading.files, path));
  return SelectFrom(TRY(formats::ReadPipfile(pipfile.root(), reading).While(path)), false, reading);
}

/// Beside a lockfile or another manifest, a package can be installed without what it computes.
void RankBuilds(const FileChoice& choice, PythonProject& project) {
  for (OwnBuild& build : project.builds) {
    if (project.locked || (choice.has_own_package && build.folder.empty()))
      build.is_essential = false;
  }
}

Status ReadChosenLockfile(formats::Reading& reading) {
  const std::string& path = reading.project.lockfile;
  const JsonDocument lock = TRY(ReadChosenFile(reading.files, path));
  reading.project.locked.emplace();
  reading.environment.is_any_platform = reading.selection.any_platform;
  switch (KindOfProjectFile(path)) {
    case ProjectFileKind::kUvLock:
      return formats::ReadUvLock(lock.root(), reading).While(path);
    case ProjectFileKind::kPoetryLock:
      return formats::ReadPoetryLock(lock.root(), reading).While(path);
    case ProjectFileKind::kPdmLock:
      return formats::ReadPdmLock(lock.root(), reading).While(path);
    case ProjectFileKind::kPipfileLock:
      return formats::ReadPipfileLock(lock.root(), reading).While(path);
    default:
      return formats::ReadPylock(lock.root(), reading).While(path);
  }
}

/// Only the selected parts have to be sound, so any other that cannot be read is passed over.
Status ReadOtherNeeds(const FileChoice& choice, const Target& target, formats::Reading& reading) {
  PythonProject& project = reading.project;
  // An export has no markers to say which extras and groups it was made with.
  if (KindOfProjectFile(project.lockfile) == ProjectFileKind::kPylock) {
    formats::Reading all(reading.files, {.everything = true}, target);
    all.project.manifest = project.manifest;
    all.built = reading.built;
    if (ReadChosenManifest(choice, true, all)) {
      for (const RequirementSet& set : all.project.needs) {
        std::ranges::copy(set.requirements, std::back_inserter(project.other_needs));
      }
    }
  }
  if (KindOfProjectFile(project.manifest) != ProjectFileKind::kPyproject) return Ok{};
  const JsonDocument pyproject = TRY(ReadChosenFile(reading.files, project.manifest));
  for (const JsonView table : pyproject["tool"]["uv"]["dependency-metadata"].Items()) {
    for (const std::string& text : table["requires-dist"].Strings()) {
      Result<Requirement> requirement = Requirement::ParsePublished(text);
      if (!requirement) continue;
      requirement->marker = {};
      project.other_needs.push_back(*std::move(requirement));
    }
  }
  return Ok{};
}

std::string_view WithoutCpython(std::string_view request) {
  for (const char* prefix : {"cpython", "python", "@", "-"}) Consume(request, prefix);
  return request;
}

/// Whether the target suits a request such as "3.12", "cpython@3.12.1" or ">=3.11". Nothing for
/// one that names no version, such as "system" or a virtual environment.
std::optional<bool> SuitsPythonRequest(std::string_view request, const formats::Reading& reading) {
  if (request.starts_with("pypy") || request.starts_with("graalpy")) return false;
  request = WithoutCpython(request);
  if (request.empty()) return std::nullopt;
  if (IsDigit(request.front())) return reading.PythonIsLike(LeadingNumbers(request));
  const Result<bool> fits = reading.PythonIsIn(request);
  return fits ? std::optional(*fits) : std::nullopt;
}

/// pyenv and asdf allow several versions, of which any will do. False if none names a version.
bool DemandAnyOf(const std::string& path, const std::vector<std::string>& requests,
                 formats::Reading& reading) {
  PythonProject& project = reading.project;
  std::vector<std::string> named;
  bool is_met = false;
  for (const std::string& request : requests) {
    const std::optional<bool> suits = SuitsPythonRequest(request, reading);
    if (!suits) continue;
    is_met = is_met || *suits;
    named.push_back(request);
  }
  if (named.size() < requests.size()) project.ignored.push_back(path + ": what names no version");
  if (named.empty()) return false;
  project.named_python = LeadingNumbers(WithoutCpython(named.front()));
  project.named_python_reason = fmt::format("{} asks for Python {}", path, project.named_python);
  if (named.front().ends_with('t')) project.ignored.push_back(path + ": free threading");
  // No installer reads asdf's file, so a project may have drifted from it.
  if (path != ".tool-versions") {
    reading.Demand(path, "Python " + Join(named, " or "), is_met);
  } else if (!is_met) {
    project.ignored.push_back(path + ": a Python that the image does not have");
  }
  return true;
}

Status ReadVersionFiles(formats::Reading& reading) {
  const std::string path = ".python-version";
  const std::string text =
      TRY(formats::ReadText(reading.files, path, limits::kManifestBytes)).value_or("");
  std::vector<std::string> requests;
  for (const formats::RequirementLine& line : formats::SplitRequirementLines(text))
    requests.push_back(line.requirement);
  if (!DemandAnyOf(path, requests, reading))
    DemandAnyOf(".tool-versions", TRY(ReadToolVersions(reading.files, "python")), reading);
  return Ok{};
}

Result<PythonProject> ReadChosenFiles(const FileChoice& choice, const std::string& named,
                                      const Target& target, formats::Reading reading) {
  PythonProject& project = reading.project;
  project.manifest = choice.manifest;
  project.lockfile = choice.lockfile;
  project.ignored = choice.ignored;
  if (!project.manifest.empty()) {
    TRY(ReadChosenManifest(choice, !named.empty() && named == choice.lockfile, reading));
  }
  if (!project.lockfile.empty() && !project.locked) {
    TRY(ReadChosenLockfile(reading));
    if (!project.manifest.empty()) TRY(ReadOtherNeeds(choice, target, reading));
  }
  TRY(ReadVersionFiles(reading));
  if (!reading.selection.is_for_installer) TRY(formats::ReadToolSettings(reading));
  RankBuilds(choice, project);
  if (project.locked) {
    std::ranges::stable_sort(*project.locked, {}, &LockedPackage::name);
  }
  std::ranges::sort(project.members, {}, &Member::name);
  std::ranges::sort(project.ignored);
  project.ignored.erase(std::ranges::unique(project.ignored).begin(), project.ignored.end());
  return std::move(project);
}

}  // namespace

bool PythonProject::IsOneOfItsFiles(std::string_view name) {
  return KindOfProjectFile(name) != ProjectFileKind::kOther;
}

Result<PythonProject> PythonProject::Load(const ProjectFiles& files, const std::string& file,
                                          const Selection& selection, const Target& target,
                                          const BuiltMetadata& built) {
  Result<FileChoice> choice = FileChoice::Make(files, file);
  if (choice.FailedWith(Code::kNotFound)) return std::move(choice).error();
  const FileChoice chosen = TRY(std::move(choice).As(Code::kBadInput));
  formats::Reading reading(files, selection, target);
  reading.built = built;
  return ReadChosenFiles(chosen, file, target, std::move(reading)).As(Code::kBadInput);
}

}  // namespace tidegate::pypi
