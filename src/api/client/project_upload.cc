#include "api/client/project_upload.h"

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/npm/lockfiles/declarations.h"
#include "resolver/npm/workspace.h"
#include "resolver/pypi/other_needs.h"
#include "workflow/public_files.h"

namespace tidegate::api {
namespace {

/// What is wrong with them is for the server to say.
void ReadNpmFiles(const ProjectLocation& location) {
  const ProjectFiles& files = location.files;
  std::ignore = npm::LoadWorkspace(files);
  // With no lockfile, only these say what pnpm's members are, and what is in a catalog.
  for (const npm::LockFormat format : {npm::LockFormat::kPnpm, npm::LockFormat::kYarnBerry})
    std::ignore = npm::Declarations::Load(files, format);
  for (const char* name : {".nvmrc", ".node-version"}) std::ignore = files.read(name, limits::kMiB);
  std::ignore = npm::Project::Load(files, location.file == "package.json" ? "" : location.file);
}

}  // namespace

Result<std::map<std::string, std::string>> CollectProjectFiles(ProjectLocation location,
                                                               const Selection& selection,
                                                               bool with_unselected) {
  std::map<std::string, std::string> collected;
  std::optional<Error> failure;
  ProjectFiles& files = location.files;
  files.read = [&, read = files.read](std::string_view path, std::uint64_t max_bytes) {
    Result<std::optional<std::string>> bytes = read(path, max_bytes);
    if (bytes && !*bytes) return bytes;
    Result<std::string> text = bytes ? PublicText(std::string(path), **bytes) : bytes.error();
    if (!text) {
      failure = failure.value_or(text.error());
    } else if (const auto inside = ResolvePath("", path)) {
      collected[*inside] = *std::move(text);
    }
    return bytes;
  };

  const Result<std::optional<pypi::PythonProject>> python = location.LoadPython(selection);
  if (python && !*python && !location.HasNpm()) return location.NothingThere();
  // The server can tell where a member's modules are only from a folder that is there.
  for (const Member& member : python && *python ? (*python)->members : std::vector<Member>()) {
    for (const std::string& root : member.import_roots) {
      if (Path(root).filename() == "src") collected[root + "/__init__.py"];
    }
  }
  if (location.HasNpm()) ReadNpmFiles(location);
  std::ignore = ProjectSettings::Load(files);
  std::ignore = files.read("tidegate.lock", limits::kManifestBytes);
  if (failure) return Error(*failure).As(Code::kBadInput);
  if (with_unselected && (location.file.empty() || location.file == "pyproject.toml"))
    pypi::FindOtherNeeds(files, location.file);
  return collected;
}

}  // namespace tidegate::api
