#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "fuzz/targets.h"
#include "registry-mirror/npm/packument.h"
#include "registry-mirror/pypi/project_page.h"
#include "registry-mirror/pypi/release.h"
#include "resolver/debian/package_index.h"
#include "resolver/npm/consistency.h"
#include "resolver/npm/lockfiles/project.h"
#include "resolver/npm/selection.h"
#include "resolver/pypi/formats/python_project.h"

namespace tidegate::test {
namespace {

/// Files as `tail --verbose` prints them: each below a line "==> NAME <==".
ProjectFiles FilesIn(std::string_view input) {
  constexpr std::size_t kMostFiles = 32;
  ProjectFiles files = ProjectFiles::None();
  for (std::size_t count = 0; const std::string_view part : Split(input, "==> ")) {
    const auto [name, content] = Cut(part, " <==\n");
    if (++count <= kMostFiles) files = files.With(std::string(name), std::string(content));
  }
  return files;
}

bool ReadsAsPackument(std::string_view input) {
  const Result<npm::Packument> packument = npm::Packument::FromRegistry(std::string(input), "");
  if (!packument) return false;
  Expect(npm::Packument::FromCache(SharedBytes(std::string(packument->bytes()))).has_value(),
         "what is cached of a packument reads back");
  packument->Tags();
  for (const npm::Packument::Entry& entry : packument->Entries()) std::ignore = FactsOf(entry);
  return true;
}

bool ReadsAsProjectPage(std::string_view input, std::string_view media_type) {
  static const Url url = *Url::Parse("https://pypi.example/simple/a/");
  const Result<std::string> digest =
      pypi::DigestProjectPage({url, media_type, input}, *PackageId::Parse(pypi::kEcosystem, "a"));
  if (!digest) return false;
  Expect(pypi::Listing::Read(SharedBytes(*digest)).has_value(),
         "what is cached of a page reads back");
  return true;
}

}  // namespace

bool FuzzDebianIndex(std::string_view input) {
  std::vector<debian::PackageRecord> records;
  for (const std::string_view stanza : Split(input, "\n\n")) {
    auto record = debian::PackageRecord::FromIndex(stanza, {});
    if (!record) continue;
    const auto again = debian::PackageRecord::Deserialize(record->Serialize());
    Expect(again && again->release == record->release && again->sha256 == record->sha256,
           "a record reads back");
    records.push_back(*std::move(record));
  }
  const debian::PackageIndex index(records);
  for (const debian::PackageRecord& record : records) {
    for (const debian::Alternatives& alternatives : debian::ParseRelations(record.depends)) {
      for (const debian::Relation& relation : alternatives) index.Matching(relation);
    }
  }
  return !records.empty();
}

bool FuzzRegistryPages(std::string_view input) {
  if (!input.starts_with('{')) return ReadsAsProjectPage(input, "text/html");
  const bool is_npm = ReadsAsPackument(input);
  return ReadsAsProjectPage(input, "application/vnd.pypi.simple.v1+json") || is_npm;
}

bool FuzzNpmLockfiles(std::string_view input) {
  const Result<npm::Project> project = npm::Project::Load(FilesIn(input), "");
  if (!project) return false;
  const npm::PathSet selected = npm::SelectEntries(project->tree, Target(), {});
  for (const std::string& path : selected) {
    // Such an entry is kept only for the gate to name it, and no policy lets it be installed.
    if (project->tree.entries.at(path).kind == npm::LockEntry::Kind::kForeign) continue;
    const Result<std::string> clean = CleanPath(path);
    Expect(clean && *clean == path, "everything is installed at a clean path in the project");
  }
  npm::FindUnmetDependencies(project->tree, selected);
  npm::FindUnneeded(project->tree, selected, {}, {});
  return true;
}

bool FuzzPythonProjects(std::string_view input) {
  return static_cast<bool>(pypi::PythonProject::Load(FilesIn(input), "", {}, Target()));
}

}  // namespace tidegate::test
