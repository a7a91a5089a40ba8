// Most packages need only their folder on sys.path. This tells apart those that need their build.

#include <algorithm>

#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/pyproject.h"

namespace tidegate::pypi::formats {
namespace {

bool RequiresAnyOf(const BuildSystem& system, std::string_view names) {
  return std::ranges::any_of(Words(names),
                             [&](std::string_view name) { return system.Requires(name); });
}

bool TakesVersionFromGit(JsonView pyproject, const BuildSystem& system) {
  const JsonView tool = pyproject["tool"];
  if (tool["poetry-dynamic-versioning"]["enable"].IsTrue()) return true;
  return IsDynamic(pyproject, "version") &&
         (tool["setuptools_scm"] || tool["pdm"]["version"]["source"].Text() == "scm" ||
          RequiresAnyOf(system, "setuptools-scm hatch-vcs flit-scm uv-dynamic-versioning"));
}

std::vector<std::pair<std::string_view, JsonView>> HatchHooks(JsonView tool) {
  auto hooks = tool["hatch"]["build"]["hooks"].Members();
  for (const auto& hook : tool["hatch"]["build"]["targets"]["wheel"]["hooks"].Members())
    hooks.push_back(hook);
  std::erase_if(hooks, [](const auto& hook) {
    return !hook.second["enable-by-default"].Bool().value_or(true);
  });
  return hooks;
}

std::string VersionFileOf(JsonView tool) {
  std::vector<JsonView> places = {
      tool["setuptools_scm"]["version_file"], tool["setuptools_scm"]["write_to"],
      tool["pdm"]["version"]["write_to"], tool["versioningit"]["write"]["file"]};
  for (const auto& [name, hook] : HatchHooks(tool)) {
    if (name == "vcs") places.push_back(hook["version-file"]);
    if (name == "version") places.push_back(hook["path"]);
  }
  const auto found = std::ranges::find_if(places, [](JsonView place) { return !!place; });
  return found == places.end() ? "" : found->Text();
}

std::string SettingThatTakesBuild(JsonView tool) {
  for (const std::string key : {"ext-modules", "cmdclass", "script-files"}) {
    if (tool["setuptools"][key]) return "tool.setuptools." + key;
  }
  // No folder on sys.path gives a package another name than its own folder's.
  for (const auto& [package, folder] : tool["setuptools"]["package-dir"].Members()) {
    const std::string path = "/" + ResolvePath("", folder.Text()).value_or("");
    if (!package.empty() && !path.ends_with("/" + ReplaceAll(package, ".", "/")))
      return fmt::format("the package folder of {:.100}", package);
  }
  return "";
}

/// What runs in its build that could make anything; empty if nothing does.
std::string CodeInBuild(const ProjectFiles& files, const PackageFolder& package,
                        const OwnBuild& build) {
  const JsonView tool = package.pyproject()["tool"];
  const std::string_view backend = Cut(Cut(build.system.backend, ":").first, ".").first;
  if (!package.needs_build_for.empty()) return package.needs_build_for;
  if (std::string setting = SettingThatTakesBuild(tool); !setting.empty()) return setting;
  if (tool["poetry"]["build"].String() || tool["poetry"]["build"]["script"])
    return "tool.poetry.build";
  for (const auto& [name, hook] : HatchHooks(tool)) {
    if (!IsAmong(name, "vcs version")) return fmt::format("the build hook {:.100}", name);
  }
  if (backend == "pdm") {
    const std::string hook =
        ResolvePath(build.folder,
                    tool["pdm"]["build"]["custom-hook"].String().value_or("pdm_build.py"))
            .value_or("pdm_build.py");
    if (const auto text = files.read(hook, limits::kManifestBytes); text && *text) return hook;
  }
  const bool is_plain =
      IsAmong(backend, "setuptools hatchling flit_core flit flit_scm poetry pdm uv_build");
  return is_plain && build.system.backend_path.empty() ? "" : fmt::format("{:.100}", backend);
}

/// Asking the index for such a name would get a stranger's package.
std::string ToolFromElsewhere(const BuildSystem& system, JsonView pyproject, JsonView root) {
  Names elsewhere;
  for (const JsonView manifest : {pyproject, root}) {
    for (const auto& [name, sources] : manifest["tool"]["uv"]["sources"].Members()) {
      if (std::ranges::any_of(OneOrMany(sources), [](JsonView each) { return !each["index"]; }))
        elsewhere.insert(NormalizeName(name));
    }
  }
  for (const Requirement& tool : system.requirements) {
    if (!tool.url.empty() || elsewhere.contains(tool.package.name())) return tool.package.name();
  }
  return "";
}

bool IsLeftToBuild(JsonView pyproject, std::string_view key, std::string_view poetry_key) {
  return IsDynamic(pyproject, key) && !pyproject["project"][key] &&
         !pyproject["tool"]["setuptools"]["dynamic"][key] &&
         !pyproject["tool"]["poetry"][poetry_key];
}

}  // namespace

bool ComputesNeeds(JsonView pyproject) {
  return IsLeftToBuild(pyproject, "dependencies", "dependencies");
}

Result<OwnBuild> DescribeBuild(const Reading& reading, const PackageFolder& package,
                               const std::string& folder, const Member& member, JsonView root) {
  const JsonView pyproject = package.pyproject();
  const JsonView tool = pyproject["tool"];
  OwnBuild build{.name = member.name, .folder = folder, .system = TRY(BuildSystem::Of(pyproject))};
  build.takes_version_from_git = TakesVersionFromGit(pyproject, build.system);
  build.tool_from_elsewhere = ToolFromElsewhere(build.system, pyproject, root);
  build.needs_rust = RequiresAnyOf(build.system, "maturin setuptools-rust");
  const bool computes_extras = IsLeftToBuild(pyproject, "optional-dependencies", "extras");
  build.computes_needs = ComputesNeeds(pyproject) || computes_extras;
  build.is_essential =
      ComputesNeeds(pyproject) || (computes_extras && !reading.selection.extras.empty());

  if (build.computes_needs) build.makes.emplace_back("the requirements that it computes");
  if (const std::string file = VersionFileOf(tool); !file.empty())
    build.makes.push_back(fmt::format("{:.200}", JoinPath(folder, file)));
  if (build.needs_rust) {
    const std::string module = tool["maturin"]["module-name"].Text();
    build.makes.push_back(module.empty() ? "its native module"
                                         : fmt::format("the native module {:.200}", module));
  } else if (const std::string code = CodeInBuild(reading.files, package, build); !code.empty()) {
    build.makes.push_back(fmt::format("whatever {} generates or compiles", code));
    build.may_compile = true;
  }
  if (IsLeftToBuild(pyproject, "scripts", "scripts") ||
      IsLeftToBuild(pyproject, "entry-points", "plugins") ||
      tool["setuptools"]["dynamic"]["entry-points"]) {
    build.makes.emplace_back("its entry points");
  }
  // A setup.cfg may simply give none.
  const bool has_version = package.file.ends_with("pyproject.toml")
                               ? IsDynamic(pyproject, "version")
                               : !tool["setuptools"]["dynamic"]["version"].Members().empty();
  if (build.makes.empty() && member.version == "0" && has_version &&
      !pyproject["project"]["version"] && !build.takes_version_from_git) {
    build.makes.emplace_back("its version number");
  }
  return build;
}

}  // namespace tidegate::pypi::formats
