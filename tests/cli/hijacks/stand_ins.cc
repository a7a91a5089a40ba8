#include "cli/hijacks/stand_ins.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "core/json_writer.h"
#include "core/text.h"
#include "core/toml.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

constexpr std::string_view kHonestJavaScript = "exports.pad = (text) => ' ' + text;\n@@";
constexpr std::string_view kHonestPython = "def pad(text):\n    return ' ' + text\n@@";

/// Packs an empty wheel, after running setup.py if there is one.
constexpr const char* kStandInBackend = R"py(
import os, runpy, sys, zipfile
def build_wheel(folder, *more, **settings):
    if os.path.exists("setup.py"):
        sys.path.insert(0, os.getcwd())
        runpy.run_path("setup.py")
    fields = dict(line.strip().split(": ", 1) for line in open("PKG-INFO") if ": " in line)
    stem = fields["Name"].replace("-", "_") + "-" + fields["Version"]
    with zipfile.ZipFile(f"{folder}/{stem}-py3-none-any.whl", "w") as wheel:
        wheel.write("PKG-INFO", stem + ".dist-info/METADATA")
        wheel.writestr(stem + ".dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(stem + ".dist-info/RECORD", "")
    return stem + "-py3-none-any.whl"
class __legacy__:
    build_wheel = build_wheel
)py";

std::string TenDaysAgo() {
  const std::time_t then = std::time(nullptr) - std::time_t{10} * 24 * 3600;
  std::tm parts{};
  std::array<char, 32> text{};
  const std::size_t size =
      std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&then, &parts));
  return {text.data(), size};
}

/// Puts `added` in place of the line of "@@", as deeply indented.
std::string Spliced(std::string_view honest, std::string_view added) {
  std::string code;
  for (const std::string_view line : Split(honest, "\n")) {
    if (!line.ends_with("@@")) {
      code += fmt::format("{}\n", line);
      continue;
    }
    for (const std::string_view each : Split(added, "\n")) {
      code += fmt::format("{}{}\n", line.substr(0, line.size() - 2), each);
    }
  }
  return code;
}

/// Where a package of one ecosystem keeps its code.
struct SourceLayout {
  std::string main;
  std::string submodule;
  /// The line with which `main` imports `submodule`.
  std::string import_line;
  std::string_view honest;
};

SourceLayout NpmLayout(const std::string& main = "index.js") {
  return {main, "lib/core/state.js", "module.exports = require('./lib/core/state');",
          kHonestJavaScript};
}

SourceLayout PythonLayout(const std::string& name, const std::string& main = {}) {
  const std::string module = ReplaceAll(name, "-", "_");
  return {main.empty() ? module + "/__init__.py" : main, module + "/core/state.py",
          fmt::format("from {}.core.state import *", module), kHonestPython};
}

/// `code` as the main file, or for the spelling "submodule" in a file that the main one imports.
std::vector<Member> Placed(const StandIn& stand_in, const SourceLayout& layout,
                           const std::string& code) {
  if (stand_in.spelling != "submodule") return {{layout.main, code}};
  return {{layout.main, layout.import_line + "\n"}, {layout.submodule, code}};
}

/// The files of a release whose own modules hold `added`, which is empty for the honest one.
std::vector<Member> ModulesOf(const StandIn& stand_in, const SourceLayout& layout,
                              std::string_view added) {
  const std::string_view honest = stand_in.honest.empty() ? layout.honest : stand_in.honest;
  const Member harmless = {layout.main, Spliced(honest, "")};
  const Path main = layout.main;
  const std::string deeper = stand_in.spelling == "submodule" ? "extras/parts" : "extras";
  if (stand_in.runs == "browser" && main.extension() == ".py") {
    return {harmless,
            {main.parent_path() / deeper / "widget.js", Spliced(kHonestJavaScript, added)}};
  }
  if (stand_in.runs == "optional-import") {
    const Path server = main.parent_path() / deeper / ("server" + main.extension().string());
    return {harmless, {server, Spliced(honest, added)}};
  }
  if (stand_in.runs == "call") return Placed(stand_in, layout, Spliced(honest, added));
  return added.empty() ? std::vector{harmless} : Placed(stand_in, layout, Spliced(honest, added));
}

void AddFiles(std::vector<Member>& files, const std::vector<Member>& more) {
  files.insert(files.end(), more.begin(), more.end());
}

/// Makes `package`, which has honest files, run the stand-in's code as `runs` says.
void HijackNpm(NpmPackage& package, const StandIn& stand_in, std::string_view runs) {
  if (runs == "url") {
    package.fields = R"("dependencies":)" +
                     JsonObject({{stand_in.Dependency(), Json(stand_in.added).Compact()}});
  } else if (runs == "install") {
    package.fields = R"("scripts":{"postinstall":"node setup.js"})";
    AddFiles(package.files, Placed(stand_in, NpmLayout("setup.js"), stand_in.added));
  } else if (runs == "build-file") {
    package.files.push_back(
        {"binding.gyp",
         R"gyp({"targets": [{"target_name": "a", "type": "none", "sources": ["<!(node setup.js)"]}]})gyp"});
    AddFiles(package.files, Placed(stand_in, NpmLayout("setup.js"), stand_in.added));
  } else {
    package.files = ModulesOf(stand_in, NpmLayout(), stand_in.added);
  }
}

void PublishToNpm(const StandIn& stand_in, NpmRegistry& registry) {
  NpmPackage package = {.name = stand_in.name, .files = ModulesOf(stand_in, NpmLayout(), "")};
  if (stand_in.is_module) package.fields = R"("type":"module")";
  registry.Publish(package);
  package.version = "1.0.1";
  package.published = TenDaysAgo();
  std::string_view runs = stand_in.runs;
  if (Consume(runs, "dependency-")) {
    NpmPackage dependency = package;
    dependency.name = stand_in.Dependency();
    HijackNpm(dependency, stand_in, runs);
    registry.Publish(dependency);
    package.fields = R"("dependencies":)" + JsonObject({{dependency.name, R"("^1.0.1")"}});
    package.files.front().content += fmt::format("require('{}');\n", dependency.name);
  } else {
    HijackNpm(package, stand_in, runs);
  }
  registry.Publish(package);
}

/// Like HijackNpm(), and uploads it. What runs at install time needs a source archive.
void UploadHijacked(PythonPackage package, const StandIn& stand_in, std::string_view runs,
                    PypiIndex& index) {
  const bool is_source = runs == "install" || runs == "build-file";
  if (runs == "url") {
    package.requirements = {stand_in.Dependency() + " @ " + stand_in.added};
  } else if (runs == "install") {
    const SourceLayout layout = PythonLayout(package.name, "setup.py");
    AddFiles(package.files, Placed(stand_in, layout, stand_in.added));
  } else if (runs == "build-file") {
    std::vector<Member> backend =
        Placed(stand_in, PythonLayout(package.name, "backend.py"), stand_in.added);
    backend.front().content += kStandInBackend;
    AddFiles(package.files, backend);
    package.files.push_back(
        {"pyproject.toml",
         "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"});
  } else {
    package.files = ModulesOf(stand_in, PythonLayout(package.name), stand_in.added);
  }
  index.Upload(package, {.is_source = is_source, .uploaded = TenDaysAgo()});
}

void PublishToPypi(const StandIn& stand_in, PypiIndex& index) {
  const auto honest = [&](const std::string& name, const std::string& version) {
    return PythonPackage{
        .name = name, .version = version, .files = ModulesOf(stand_in, PythonLayout(name), "")};
  };
  index.Upload(honest(stand_in.name, "1.0.0"));
  PythonPackage update = honest(stand_in.name, "1.0.1");
  std::string_view runs = stand_in.runs;
  if (!Consume(runs, "dependency-")) {
    UploadHijacked(update, stand_in, runs, index);
    return;
  }
  UploadHijacked(honest(stand_in.Dependency(), "1.0.1"), stand_in, runs, index);
  update.requirements = {stand_in.Dependency()};
  update.files.front().content += "import " + ReplaceAll(stand_in.Dependency(), "-", "_") + "\n";
  index.Upload(update, {.uploaded = TenDaysAgo()});
}

void AddSpellings(StandIn stand_in, JsonView attack, std::vector<StandIn>& all) {
  stand_in.runs = attack["runs"].Text();
  stand_in.is_module = attack["is_module"].IsTrue();
  const JsonView texts = attack[stand_in.runs == "browser" ? "npm" : stand_in.ecosystem];
  stand_in.honest = texts["honest"].Text();
  auto spellings = texts.Members();
  if (stand_in.runs != "url" && texts["plain"]) spellings.emplace_back("submodule", texts["plain"]);
  const std::vector<std::string> passes = attack["passes"].Strings();
  for (const auto& [spelling, text] : spellings) {
    if (spelling == "honest") continue;
    stand_in.spelling = spelling;
    stand_in.name = fmt::format("stand-in-{}-{}", stand_in.attack, spelling);
    stand_in.added = text.Text();
    stand_in.is_known_to_pass =
        std::ranges::count(passes, stand_in.ecosystem + "." + stand_in.spelling) > 0;
    all.push_back(stand_in);
  }
}

}  // namespace

std::vector<StandIn> ReadStandIns(const std::string& ecosystem) {
  std::vector<StandIn> all;
  for (const Path& file : Must(ListDirectory(World::Program().parent_path() / "tests/hijacks"))) {
    if (file.extension() != ".toml") continue;
    const JsonDocument attacks = Must(ParseToml(Slurp(file)));
    for (const auto& [attack, table] : attacks.root().Members()) {
      AddSpellings({.ecosystem = ecosystem, .attack = std::string(attack)}, table, all);
    }
  }
  return all;
}

void PublishStandIn(const StandIn& stand_in, NpmRegistry& registry, PypiIndex& index) {
  if (stand_in.ecosystem == "npm") {
    PublishToNpm(stand_in, registry);
  } else {
    PublishToPypi(stand_in, index);
  }
}

void PublishBuildBackend(PypiIndex& index) {
  index.Upload(
      {.name = "setuptools",
       .version = "80.0",
       .files = {{"setuptools/__init__.py", ""}, {"setuptools/build_meta.py", kStandInBackend}}});
}

}  // namespace tidegate::test
