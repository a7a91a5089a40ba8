#include <algorithm>

#include "api/hook/python/command_line.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::hook {
namespace {

/// The packages that a local folder has archives of. Nothing if it could lead to any.
std::optional<std::vector<std::string>> PackagesInFolder(const InstallFinder& finder,
                                                         std::string_view place) {
  Consume(place, "file://");
  const Result<Path> folder = finder.Locate({std::string(place)});
  if (Contains(place, "://") || !folder) return std::nullopt;
  const Result<std::vector<Path>> files = ListDirectory(*folder);
  if (!files) return std::nullopt;
  std::vector<std::string> names;
  for (const Path& file : *files) {
    if (IsAmong(file.extension().string(), ".html .htm")) return std::nullopt;
    // A source archive's name may have hyphens of its own.
    const std::string name = file.filename();
    for (std::size_t end = name.find('-'); end != std::string::npos; end = name.find('-', end + 1))
      names.push_back(pypi::NormalizeName(name.substr(0, end)));
  }
  return names;
}

Status AddIndexes(const InstallFinder& finder, const InstallerSettings& settings,
                  Install& install) {
  if (const Setting* main = settings.Last("i index-url default-index"))
    install.registries.push_back(TRY(RegistryIn(*main, pypi::kEcosystem, true)));
  for (const Setting& setting : settings.All("extra-index-url index source f find-links")) {
    // `--no-index` reads as "index = false", and pipx's -f as one with no value.
    if (setting.value.text == "false") continue;
    for (const std::string_view url : Words(setting.value.text)) {
      const Setting one{setting.key, {std::string(url), setting.value.is_known}, setting.origin};
      ChosenRegistry registry = TRY(RegistryIn(one, pypi::kEcosystem, false));
      if (setting.key == "findlinks" && !setting.origin.empty())
        registry.names = PackagesInFolder(finder, url);
      install.registries.push_back(std::move(registry));
    }
  }
  return Ok{};
}

Status AddBounds(const InstallerSettings& settings, PythonPackages& packages, Install& install) {
  const auto read = [&](std::string_view file_keys, std::string_view list_key,
                        std::vector<std::string>& into) -> Status {
    for (const Setting& setting : settings.All(file_keys)) {
      const std::string text = TRY(TextOf(setting.value));
      // A variable may name several files, and a flag one with a space in its name.
      const bool is_one = setting.origin.empty() && packages.BoundsIn({text});
      for (const std::string_view file : Words(text, is_one ? "\n" : " \t\n"))
        std::ranges::copy(TRY(packages.BoundsIn({std::string(file)})), std::back_inserter(into));
    }
    for (std::string& text : TRY(settings.Items(list_key, "\n"))) {
      const Result<pypi::Requirement> bound = pypi::Requirement::Parse(text);
      if (bound && !bound->url.empty()) return NotFromRegistry(bound->url);
      into.push_back(std::move(text));
    }
    return Ok{};
  };
  PackageManager& installer = install.installer;
  TRY(read("c constraint constraints", "constraint-dependencies", installer.constraints));
  TRY(read("override overrides", "override-dependencies", installer.overrides));
  return read("b build-constraint build-constraints", "build-constraint-dependencies",
              installer.build_constraints);
}

Status ApplyUvChoices(InstallFinder& finder, const InstallerSettings& settings,
                      PackageManager& installer) {
  const std::string prerelease = TRY(settings.Text("prerelease"));
  installer.takes_prereleases = installer.takes_prereleases || prerelease == "allow";
  if (prerelease == "disallow") finder.Doubt("It does not know what uv takes with no prereleases");
  if (const std::string order = TRY(settings.Text("resolution")); !order.empty())
    installer.resolution = order;
  installer.is_frozen = settings.IsOn("frozen");
  if (settings.IsOn("no-build")) installer.only_wheels.emplace_back(":all:");
  for (const std::string& text : TRY(settings.Items("P upgrade-package", "\n"))) {
    const pypi::NamedParts parts = pypi::Requirement::Split(text);
    installer.update.push_back(parts.name);
    if (!parts.rest.empty()) installer.constraints.push_back(text);
  }
  return Ok{};
}

}  // namespace

Status ApplyPythonSettings(InstallFinder& finder, const InstallerSettings& settings,
                           PythonPackages& packages, Install& install) {
  PackageManager& installer = install.installer;
  TRY(AddIndexes(finder, settings, install));
  installer.takes_prereleases = settings.IsOn("pre");
  installer.updates_all = settings.IsOn("U upgrade");
  installer.ignores_dependencies = settings.IsOn("no-deps");
  installer.prefers_wheels = settings.IsOn("prefer-binary");
  installer.only_wheels = TRY(settings.Items("only-binary no-build-package", ", "));
  // pip reads "no-build-isolation" in a file or variable as its opposite.
  const Setting* isolation = settings.Last("no-build-isolation");
  installer.isolates_builds = isolation == nullptr || !isolation->value.text.empty();
  if (const std::string version = TRY(settings.Text("python-version")); !version.empty()) {
    const bool has_dot = Contains(version, ".") || version.size() < 2;
    installer.runtime_version = PythonVersionIn(has_dot ? version : "3." + version.substr(1));
  }
  const std::string date = TRY(settings.Text("exclude-newer uploaded-prior-to"));
  if (!date.empty() && date != "false") {
    // To uv a bare date is all of that day, and pip leaves out the moment itself.
    const bool is_day = installer.name == "uv" && date.size() == 10 && ParseTimestamp(date);
    installer.before = TRY(CutoffIn(date)) + (is_day ? kSecondsPerDay : 0) -
                       (is_day || installer.name == "pip" ? 1 : 0);
  }
  if (installer.name == "uv") TRY(ApplyUvChoices(finder, settings, installer));
  TRY(AddBounds(settings, packages, install));
  for (const std::string_view key :
       Words("platform python-platform abi implementation ignore-requires-python all-releases "
             "only-final allow-prereleases exclude-newer-package prerelease-package torch-backend "
             "no-sources dependency-metadata extra-build-dependencies")) {
    if (settings.IsOn(key))
      finder.Doubt(fmt::format("It does not know what is taken with {}", key));
  }
  return Ok{};
}

}  // namespace tidegate::hook
