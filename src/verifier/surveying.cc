#include "verifier/surveying.h"

#include <algorithm>
#include <array>

#include "core/json_reader.h"
#include "core/limits.h"
#include "core/pypi/core_metadata.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

constexpr std::size_t kMostDeclaredPeople = 100;

/// No rule reads what a package says of itself, so that may be cut short, or missing.
std::string Shortened(std::string_view text) {
  return fmt::format("{:.300}", Trim(text));
}

/// From "Name <address> (site)". The address stands in for a missing name.
void AddPerson(std::string_view text, Survey& survey) {
  std::string name = Shortened(ReplaceAll(text.substr(0, text.find_first_of("<(")), "\"", ""));
  if (name.empty()) name = Shortened(Cut(Cut(text, "<").second, ">").first);
  std::vector<std::string>& people = survey.declared_people;
  if (name.empty() || name == "UNKNOWN" || people.size() == kMostDeclaredPeople) return;
  if (std::ranges::count(people, name) == 0) people.push_back(std::move(name));
}

void ReadPackageJson(std::string text, Survey& survey) {
  constexpr auto kFields =
      std::to_array<std::string_view>({"author", "maintainers", "repository", "description"});
  const Result<JsonDocument> json = ParseJsonExcerpt(std::move(text), kFields);
  if (!json) return;
  for (const JsonView field : {(*json)["author"], (*json)["maintainers"]}) {
    for (const JsonView person : field.IsArray() ? field.Items() : std::vector{field}) {
      const JsonView name = person["name"] ? person["name"] : person["email"];
      AddPerson((person.IsObject() ? name : person).Text(), survey);
    }
  }
  const JsonView repository = (*json)["repository"];
  survey.repository = Shortened((repository.IsObject() ? repository["url"] : repository).Text());
  survey.repository_folder = npm::ConfineToPackage(repository["directory"].Text());
  survey.description = Shortened((*json)["description"].Text());
}

/// Projects label their links freely. The labels are PEP 753's, best first.
std::string RepositoryIn(const pypi::CoreMetadata& metadata) {
  for (const std::string_view wanted :
       {"source", "repository", "sourcecode", "github", "homepage"}) {
    for (const std::string_view link : metadata.All("Project-URL")) {
      const auto [label, url] = Cut(link, ",");
      if (ToLower(Join(Words(label, " -_."), "")) == wanted) return Shortened(url);
    }
  }
  return Shortened(metadata.First("Home-page"));
}

void ReadCoreMetadata(std::string_view text, Survey& survey) {
  const std::optional<pypi::CoreMetadata> metadata = pypi::CoreMetadata::Parse(text);
  if (!metadata) return;
  for (const std::string role : {"Author", "Maintainer"}) {
    const std::string_view names = metadata->First(role);
    const std::string_view addresses = metadata->First(role + "-email");
    for (const std::string_view name : Words(names, ",")) AddPerson(name, survey);
    // A bare address belongs to one who was just named.
    for (const std::string_view address : Words(addresses, ",")) {
      if (names.empty() || Contains(address, "<")) AddPerson(address, survey);
    }
  }
  survey.repository = RepositoryIn(*metadata);
  survey.description = Shortened(metadata->First("Summary"));
  survey.license = Shortened(pypi::DeclaredLicense(*metadata));
}

}  // namespace

Survey SurveyOf(const npm::PackageArchive& archive) {
  const npm::PackageDescription& package = archive.packages().at("");
  Survey survey{.scripts = package.scripts, .executables = archive.executables()};
  for (const auto& [command, path] : package.manifest.bins) survey.commands.push_back(command);
  for (const auto& [name, dependency] : package.manifest.dependencies) {
    survey.dependencies.emplace(name, dependency.spec);
  }
  if (Result<std::string> text = archive.files().at("package.json").content.ReadAll()) {
    ReadPackageJson(*std::move(text), survey);
  }
  return survey;
}

Survey SurveyOf(const pypi::Wheel& wheel) {
  using Scheme = pypi::WheelFile::Scheme;
  Survey survey{.executables = wheel.executables()};
  for (const auto& [command, target] : wheel.entry_points()) survey.commands.push_back(command);
  for (const pypi::WheelFile& file : wheel.files()) {
    if ((file.scheme == Scheme::kScripts && ParentOf(file.path).empty()) ||
        (file.scheme == Scheme::kData && ParentOf(file.path) == "bin")) {
      survey.commands.emplace_back(BaseName(file.path));
    }
  }
  ReadCoreMetadata(wheel.metadata(), survey);
  return survey;
}

Survey SurveyOf(const pypi::SourceArchive& source) {
  const bool has_setup = source.files().contains("setup.py");
  Survey survey{.scripts = {{"build", has_setup ? "setup.py" : "the backend in pyproject.toml"}},
                .executables = source.executables()};
  const auto info = source.files().find("PKG-INFO");
  if (info == source.files().end() || info->second.content.size() > limits::kManifestBytes) {
    return survey;
  }
  if (const Result<std::string> text = info->second.content.ReadAll()) {
    ReadCoreMetadata(*text, survey);
  }
  return survey;
}

}  // namespace tidegate
