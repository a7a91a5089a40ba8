#include "workflow/inspect/comparison.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/digest.h"
#include "core/json_reader.h"
#include "core/limits.h"
#include "core/npm/manifest.h"
#include "core/npm/spec.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "workflow/inspect/install_time.h"

namespace tidegate {
namespace {

using ArchiveKind = OpenedArchive::Kind;

bool IsBuildMetadata(std::string_view path, ArchiveKind kind) {
  if (kind == ArchiveKind::kWheel)
    return Cut(path, "/").first.ends_with(".dist-info") && !path.ends_with(".py");
  const bool is_text = BaseName(path) == "PKG-INFO" || path.ends_with(".txt");
  return kind == ArchiveKind::kSource &&
         (path == "PKG-INFO" || (ParentOf(path).ends_with(".egg-info") && is_text));
}

Result<Hash> Sha256OfContent(const Content& content) {
  Hasher hasher;
  TRY(content.CopyTo([&](std::string_view piece) {
    hasher.Update(piece);
    return Ok{};
  }));
  return hasher.Finish();
}

Result<bool> HaveSameContent(const Content& a, const Content& b) {
  if (std::max(a.size(), b.size()) > limits::kManifestBytes) {
    if (a.size() != b.size()) return false;
    const Hash first = TRY(Sha256OfContent(a));
    return first == TRY(Sha256OfContent(b));
  }
  const std::string ours = TRY(a.ReadAll());
  const std::string theirs = TRY(b.ReadAll());
  const bool is_text = ours.find('\0') == std::string::npos;
  return ours == theirs ||
         (is_text && ReplaceAll(ours, "\r\n", "\n") == ReplaceAll(theirs, "\r\n", "\n"));
}

/// Publishing rewrites a package.json's version and ranges, so what counts is a script or a
/// dependency that the repository's does not have. Any script counts, as one can run another.
Result<bool> ManifestAddsToInstall(const OpenedArchive& archive, const Content& theirs) {
  constexpr auto kFields = std::to_array<std::string_view>(
      {"scripts", "dependencies", "optionalDependencies", "peerDependencies"});
  if (theirs.size() > limits::kManifestBytes) return true;
  const auto ours = ParseJsonExcerpt(TRY(archive.files.at("package.json").ReadAll()), kFields);
  const auto source = ParseJsonExcerpt(TRY(theirs.ReadAll()), kFields);
  if (!ours || !source) return true;
  for (const auto& [name, command] : (*ours)["scripts"].Members()) {
    if (!archive.survey.scripts.empty() &&
        (*source)["scripts"][name].String() != command.String()) {
      return true;
    }
  }
  const npm::Manifest declared = npm::Manifest::FromJson(source->root());
  return std::ranges::any_of(archive.survey.dependencies, [&](const auto& dependency) {
    const auto known = declared.dependencies.find(dependency.first);
    if (known == declared.dependencies.end()) return true;
    const Result<npm::Spec> spec = npm::Spec::Parse(dependency.second);
    const bool only_names_versions = spec && spec->IsFromRegistry() && spec->alias_of.empty();
    return !only_names_versions && dependency.second != known->second.spec;
  });
}

/// Where in the repository a file of the archive may have come from.
std::vector<std::string> OriginsOf(const std::string& path, ArchiveKind kind,
                                   const std::string& folder, bool is_install_time) {
  std::vector<std::string> origins = {JoinPath(folder, path)};
  if (kind == ArchiveKind::kWheel) {
    for (const char* layout : {"src", "lib", "python"}) {
      origins.push_back(JoinPath(JoinPath(folder, layout), path));
    }
  } else if (kind == ArchiveKind::kNpm && BaseName(path) == ".npmignore") {
    origins.push_back(JoinPath(folder, JoinPath(ParentOf(path), ".gitignore")));
  } else if (!is_install_time && (path.starts_with("LICEN") || path.starts_with("README"))) {
    origins.push_back(path);
  }
  return origins;
}

/// Nothing if one of its origins has the same content.
Result<std::optional<FileDifference>> CompareFile(const OpenedArchive& archive,
                                                  const FileContents& repository,
                                                  const std::string& folder, FileDifference file) {
  const bool is_manifest = archive.kind == ArchiveKind::kNpm && file.path == "package.json";
  if (is_manifest) file.is_install_time = true;
  for (const std::string& origin :
       OriginsOf(file.path, archive.kind, folder, file.is_install_time)) {
    const auto theirs = repository.find(origin);
    if (theirs == repository.end()) continue;
    if (TRY(HaveSameContent(archive.files.at(file.path), theirs->second))) return std::nullopt;
    file.is_only_in_archive = false;
    if (is_manifest) file.is_install_time = TRY(ManifestAddsToInstall(archive, theirs->second));
  }
  return file;
}

}  // namespace

Result<Comparison> Compare(const OpenedArchive& archive, const FileContents& repository,
                           const std::string& folder) {
  const std::set<std::string> install_time =
      TRY(FindInstallTimeFiles(archive.files, archive.survey));
  std::set<std::string_view> executables;
  for (const Survey::Executable& each : archive.survey.executables) executables.insert(each.path);

  Comparison comparison;
  for (const auto& [path, content] : archive.files) {
    if (IsBuildMetadata(path, archive.kind) && !install_time.contains(path) &&
        !executables.contains(path))
      continue;
    const FileDifference file{path, true, install_time.contains(path), executables.contains(path)};
    if (auto difference = TRY(CompareFile(archive, repository, folder, file))) {
      comparison.differences.push_back(*std::move(difference));
    } else {
      ++comparison.matching_files;
    }
  }
  std::ranges::stable_sort(comparison.differences, {}, [](const FileDifference& each) {
    return std::pair(!each.is_install_time, !each.is_executable);
  });
  return comparison;
}

}  // namespace tidegate
