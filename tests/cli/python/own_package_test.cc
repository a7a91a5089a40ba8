#include "cli/python/python_world.h"
#include "workflow/recipe.h"

namespace tidegate::test {
namespace {

/// Writes a version file, and takes the project's needs from a file.
constexpr const char* kOwnBackend = R"py(
import os, zipfile
def build_editable(folder):
    version = os.environ["SETUPTOOLS_SCM_PRETEND_VERSION"]
    open("src/mine/_version.py", "w").write("SEEN = %r" % [version, os.path.exists(".env")])
    assert not os.path.exists("tidegate.lock")
    needs = "".join("Requires-Dist: " + line for line in open("needs.list"))
    info = f"mine-{version}.dist-info/"
    with zipfile.ZipFile(f"{folder}/mine-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("mine.pth", os.path.abspath("src"))
        wheel.writestr(info + "METADATA", f"Metadata-Version: 2.1\nName: mine\nVersion: {version}\n{needs}")
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\n")
        wheel.writestr(info + "entry_points.txt", "[console_scripts]\nmine = mine:main\n")
)py";

TEST_CASE("AProjectsOwnBuildRunsInAMicroVmOnlyWhenWhatItReadChanges") {
  if (!World::CanBootVms()) return;
  PythonWorld world(World::Runtime::kReal);
  world.Publish({"base"});
  world.Write("pyproject.toml",
              "[project]\nname = 'mine'\ndynamic = ['version', 'dependencies']\n[build-system]\n"
              "requires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n");
  world.Write("backend.py", kOwnBackend);
  world.Write("needs.list", "base\n");
  world.Write(".env", "TOKEN=hush\n");
  world.Write(".git/HEAD", "abc\n");
  world.Write(".git/refs/tags/v1.2", "abc\n");
  world.Write("src/mine/__init__.py", "");
  CHECK(world.Run({"build", "--scripts=skip"}).status == 2);
  const std::string image = world.Build();
  CHECK(world.PackagesOf(image) == "base==1.0");
  CHECK_FALSE(Exists(world.project() / "src/mine/_version.py"));

  world.Write("src/mine/__init__.py", "from ._version import *\ndef main(): print(SEEN)\n");
  const ProcessOutput edited = world.Run({"run", ".", "--", "mine"});
  CHECK(edited.out == "['1.2', False]\n");
  CHECK_FALSE(Contains(edited.err, "Building"));

  const Recipe recipe =
      Must(Recipe::Load(Must(Store::Open(world.home())), Must(Digest::Parse(image))));
  CHECK(recipe.files.at("built-members") == "mine");

  world.Write("needs.list", "sklearn\n");
  CHECK(world.Ask({"vet"}).RulesOf("sklearn") == "hallucinated:deny");

  std::filesystem::remove(world.project() / "needs.list");
  const ProcessOutput failed = world.Run({"build"});
  CHECK(failed.status == 2);
  CHECK_CONTAINS(failed.err, "No such file or directory: 'needs.list'");
}

TEST_CASE("ABuildSaysWhatAPackageThatWasNotBuiltLacks") {
  PythonWorld world;
  const std::string project = "[project]\nname = 'mine'\nversion = '1'\n[build-system]\n";
  world.Write("pyproject.toml", project +
                                    "requires = ['maturin']\nbuild-backend = 'maturin'\n"
                                    "[tool.maturin]\nmodule-name = 'mine._rust'\n");
  const Reply rust = world.Ask({"build"});
  CHECK(rust.status == 0);
  CHECK_CONTAINS(rust.text, "lacks the native module mine._rust: its build needs Rust");
  world.Write("pyproject.toml", project + "[tool.setuptools_scm]\nversion_file = 'mine/_v.py'\n");
  CHECK_CONTAINS(world.Ask({"build", "--scripts=skip"}).text, "the image lacks mine/_v.py");
  world.Write("pyproject.toml", project +
                                    "requires = ['ours']\nbuild-backend = 'ours'\n"
                                    "[tool.uv.sources]\nours = {path = 'tools'}\n");
  CHECK_CONTAINS(world.Ask({"build"}).text, "its build tool ours is not from an index");
  CHECK(world.Requests("maturin") + world.Requests("setuptools") + world.Requests("ours") == 0);
}

TEST_CASE("TheToolsOfAProjectsOwnBuildAreJudgedWithItsPackages") {
  PythonWorld world;
  world.SetPolicy("lists.deny", R"(["pypi:banned", "pypi:other"])");
  world.Write("pyproject.toml",
              "[project]\nname = 'mine'\nversion = '1'\ndependencies = ['other']\n"
              "[build-system]\nrequires = ['banned']\nbuild-backend = 'banned'\n");
  const ProcessOutput output = world.Run({"build"});
  CHECK(output.status == 1);
  CHECK_CONTAINS(output.err, "pypi:banned (via the build of mine)");
  CHECK_CONTAINS(output.err, "pypi:other");
  CHECK_FALSE(Contains(output.err, "microVM"));
}

TEST_CASE("AVersionFromGitNeedsNoBuild") {
  PythonWorld world;
  world.Write("pyproject.toml",
              "[project]\nname = 'mine'\ndynamic = ['version']\n"
              "[build-system]\nrequires = ['setuptools-scm']\n");
  const auto has_version = [&](const std::string& version) {
    return Exists(world.SitePackages(world.Build()) / ("mine-" + version + ".dist-info"));
  };
  world.Write(".git/HEAD", "ref: refs/heads/main\n");
  world.Write(".git/refs/heads/main", "c3\n");
  CHECK(has_version("9999.0.0.dev0"));
  world.Write(
      ".git/packed-refs",
      "# pack-refs\nt1 refs/tags/v1.9.0\n^c1\nt2 refs/tags/v1.10.0\n^c2\nc3 refs/tags/best\n");
  CHECK(has_version("1.10.1.dev0"));
  world.Write(".git/refs/heads/main", "c1\n");
  CHECK(has_version("1.9.0"));
}

TEST_CASE("ABuildNamesTheOptionThatAddsWhatTestsNeed") {
  PythonWorld world;
  for (const char* name : {"base", "pytest", "writer", "chart"}) world.Publish({name});
  const std::string project =
      "[project]\nname = 'mine'\nversion = '1'\ndependencies = ['base']\n"
      "optional-dependencies.plot = ['chart']\n[dependency-groups]\ndocs = ['writer']\n";
  world.Write("pyproject.toml", project);
  REQUIRE(world.Run({"lock"}).status == 0);
  world.Publish({"base", "2.0"});
  world.SetPolicy("network.metadata_max_age_hours", "0");
  CHECK_FALSE(Contains(world.Run({"build"}).err, "tests"));

  for (const auto& [name, text] : std::map<std::string, std::string>{
           {"requirements.txt", "-e .[plot]\npytest\n"},
           {"requirements/test.txt", "chart\npytest\n"},
           {"tox.ini", "[testenv]\nextras = plot\ndeps =\n  pytest\n  py27: absent\n"}}) {
    world.Write(name, text);
    CHECK_CONTAINS(world.Run({"build"}).err, "`tidegate run . --group " + name + " -- COMMAND`");
    CHECK(world.PackagesOf(world.Build({"--group", name})) == "base==1.0 chart==1.0 pytest==1.0");
    CHECK(world.Run({"build", "--frozen", "--group", name}).status == 2);
    std::filesystem::remove(world.project() / name);
  }
  world.Write("pyproject.toml", project + "test = ['pytest']\n");
  CHECK_CONTAINS(world.Run({"build"}).err,
                 "The image lacks pytest, which the tests may need. "
                 "`tidegate run . --group test -- COMMAND`");
  CHECK_CONTAINS(world.Run({"run", world.Build(), "--group", "test", "--", "true"}).err,
                 "are for projects, not images");
}

TEST_CASE("AProjectsOwnReleaseAgeExclusionsAndBanOnBuildsAreObeyed") {
  PythonWorld world;
  for (const char* name : {"base", "spared"}) {
    world.Publish({name, "1.0", {"unwanted"}});
    world.Publish({name, "2.0", {"unwanted"}}, {.uploaded = "2021-06-01T00:00:00Z"});
  }
  world.index.Upload({.name = "base", .version = "2.0", .files = {{"setup.py", ""}}},
                     {.is_source = true});
  world.Publish({"native", "1.0"});
  world.index.Upload({.name = "native", .version = "2.0", .files = {{"setup.py", ""}}},
                     {.is_source = true});
  const std::string project = R"([project]
name = "mine"
version = "1"
dependencies = ["base", "spared", "native", "unwanted"]
[tool.uv]
exclude-newer = "2021-01-01"
exclude-newer-package = {spared = false}
exclude-dependencies = ["unwanted"]
no-build = true
)";
  world.Write("pyproject.toml", project);
  for (int pass = 0; pass < 2; ++pass) {
    CHECK(world.PackagesOf(world.Build()) == "base==1.0 native==1.0 spared==2.0");
    REQUIRE(world.Run({"lock"}).status == 0);
  }
  CHECK(world.Requests("unwanted") == 0);

  std::filesystem::remove(world.project() / "pylock.toml");
  const std::string hash =
      world.index.Upload({.name = "pure", .files = {{"setup.py", ""}}}, {.is_source = true});
  world.Write("pinned.txt", "pure==1.0 --hash=sha256:" + hash);
  CHECK_CONTAINS(world.Run({"build", "pinned.txt"}).err, "settings forbid building it");
}

}  // namespace
}  // namespace tidegate::test
