#include "core/text.h"
#include "resolver/pypi/sample_project.h"
#include "support/catch.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

std::string MadeByBuildOf(const SampleFiles& files) {
  return Join(Must(LoadSample(files)).builds.at(0).makes, " + ");
}

TEST_CASE("Python setup.cfg gives a package its needs, version, folder and entry points") {
  SampleFiles files = {{"setup.py", "import setuptools\nsetuptools.setup()\n"},
                       {"lib/kit/__init__.py", "import os\n__version__: str = '7.3'  # Ours.\n"},
                       {"docs.txt", "writer\n"},
                       {"setup.cfg", R"([metadata]
name = Kit
version = attr: kit.__version__
[options]
python_requires = <3
package_dir =
    =lib
install_requires =
    a>=1,<2  # Why.
    b; os_name == "nt"
[options.extras_require]
test = c; d
old = e; python_version < "3"
docs = file: docs.txt
[options.entry_points]
Kit.Plugins =
    F = kit.one:Checker
)"}};
  const auto project = Must(LoadSample(files, {.everything = true}));
  CHECK(project.manifest == "setup.cfg");
  CHECK(
      NeedsOf(project) ==
      R"(a>=1,<2, b ; os_name == "nt" | docs: writer | old: e ; python_version < "3" | test: c, d)");
  CHECK(MembersOf(project) == "kit=lib");
  CHECK(project.members.at(0).version == "7.3");
  CHECK(project.members.at(0).entry_points == "[Kit.Plugins]\nF = kit.one:Checker\n");
  CHECK(project.python_mismatch == "setup.cfg asks for Python <3");
  CHECK(MadeByBuildOf(files).empty());

  files["requirements.txt"] = "r\n";
  CHECK(NeedsOf(Must(LoadSample(files, {.extras = {"test"}}))) ==
        R"(a>=1,<2, b ; os_name == "nt", r | test: c, d)");
  files["setup.cfg"] = "[options]\ninstall_requires = a\n";
  CHECK(NeedsOf(Must(LoadSample(files))) == "a, r");
  files["setup.cfg"] = "[metadata]\nname = kit\n[options]\ninstall_requires = a=1\n";
  CHECK_CONTAINS(RefusalOf(files), "setup.cfg: install_requires");
}

TEST_CASE("Python files of setuptools that describe no package make no project") {
  CHECK(
      LoadSample({{"setup.cfg", "[flake8]\nmax-line-length = 99\n"}}).FailedWith(Code::kNotFound));
  CHECK(LoadSample({{"setup.py", "def setup(db):\n  pass\nsetup('x')\n"}})
            .FailedWith(Code::kNotFound));
}

TEST_CASE("Python roots with no build system are packages where pip would install them") {
  const std::string project = "[project]\nname = 'app'\n";
  CHECK(MembersOf(Must(LoadSample({{"pyproject.toml", project},
                                   {"requirements.txt", "-e ."},
                                   {"setup.cfg", "[flake8]\n# caf\xE9\n"}}))) == "app=");
  const std::string with_command = project + "scripts.go = 'app:main'\n";
  CHECK(MembersOf(Must(LoadSample({{"pyproject.toml", with_command}}))) == "app=");
  const auto by_uv = Must(LoadSample({{"pyproject.toml", with_command + "[tool.uv]"}}));
  CHECK(by_uv.members.empty());
  CHECK_CONTAINS(by_uv.ignored.at(0), "project.scripts");
  CHECK(MadeByBuildOf({{"setup.cfg", "[metadata]\nname = app\n"}}).empty());
  CHECK_CONTAINS(MadeByBuildOf({{"setup.cfg", "[metadata]\nname = app\n[options]\nscripts = go"}}),
                 "scripts in setup.cfg");
}

TEST_CASE("Python setup.py is trusted only for its constant arguments") {
  const auto load = [](const std::string& script) {
    return Must(LoadSample({{"setup.py", script}}, {.everything = true}));
  };
  const auto constant = load(R"(NEEDS = ["a" ">=1", 'b']
setup(name="kit", packages=find_packages(exclude=("x",)), install_requires=NEEDS,  # (
      extras_require={"t:os_name=='nt'": "c\nd"}, entry_points={"console_scripts": ["go=kit:main"]})
)");
  CHECK(NeedsOf(constant) == R"(a>=1, b | t: c ; os_name == "nt", d ; os_name == "nt")");
  CHECK(constant.members.at(0).entry_points == "[console_scripts]\ngo = kit:main\n");
  CHECK_FALSE(constant.builds.at(0).computes_needs);

  for (const char* script :
       {"setup(install_requires=read('x'))", "setup(install_requires=['a'] + more)",
        "N = ['a']\nN.append('b')\nsetup(install_requires=N)", "setup(**settings)",
        "N = ['a'] if old else []\nsetup(install_requires=N)", "setup(pbr=True)",
        "N = N\nsetup(install_requires=[N", "setup(install_requires=[f'a=={v}'])"}) {
    INFO(script);
    const auto computed = load(script);
    CHECK(NeedsOf(computed).empty());
    CHECK(computed.builds.at(0).is_essential);
  }
}

TEST_CASE("Python needs that a build computed are sorted into their extras") {
  const TempDir folder;
  WriteFile(folder / "setup.py", "setup(**settings)");
  const auto project = Must(pypi::PythonProject::Load(
      ProjectFiles::OnHost(folder.path()), "", {.extras = {"Fast"}}, {},
      {{"",
        "Metadata-Version: 2.1\nName: Kit\nVersion: 2\nRequires-Dist: a\nProvides-Extra: fast\n"
        "Requires-Dist: b; os_name == 'posix' and extra == 'fast'\nProvides-Extra: other\n"
        "Requires-Dist: c; extra == 'other'\n"}}));
  CHECK(NeedsOf(project) == R"(a | fast: b ; os_name == "posix")");
  CHECK(MembersOf(project) == "kit=");
  CHECK_FALSE(project.builds.at(0).computes_needs);
}

TEST_CASE("Python packages are built only if their build makes something") {
  const std::string hatch = "build-backend = 'hatchling.build'\n";
  const SampleFiles cases = {
      {"", ""},
      {hatch + "[tool.hatch.metadata.hooks.fancy-pypi-readme]", ""},
      {"[tool.setuptools_scm]\nwrite_to = 'app/_version.py'", "app/_version.py"},
      {hatch + "[tool.hatch.build.hooks.vcs]\nversion-file = 'v.py'", "v.py"},
      {hatch + "[tool.hatch.build.targets.wheel.hooks.custom]",
       "whatever the build hook custom generates or compiles"},
      {hatch + "[tool.hatch.build.hooks.mypyc]\nenable-by-default = false", ""},
      {"[tool.setuptools]\npackage-dir = {'a.b' = 'lib/a/b/'}", ""},
      {"[tool.setuptools]\npackage-dir = {app = 'lib'}",
       "whatever the package folder of app generates or compiles"},
      {"build-backend = 'mesonpy'", "whatever mesonpy generates or compiles"},
      {"requires = ['maturin']\n[tool.maturin]\nmodule-name = 'app._rust'",
       "the native module app._rust"}};
  for (const auto& [rest, made] : cases) {
    CHECK(MadeByBuildOf({{"pyproject.toml",
                          "[project]\nname='app'\nversion='1'\n[build-system]\n" + rest}}) == made);
  }
  SampleFiles files = {{"pyproject.toml",
                        "[project]\nname='app'\ndynamic=['version']\n"
                        "[build-system]\n" +
                            hatch + "[tool.hatch.version]\npath='about.py'"},
                       {"about.py", "__version__ = \"0.28.1\"\n"}};
  CHECK(MadeByBuildOf(files).empty());
  CHECK(Must(LoadSample(files)).members.at(0).version == "0.28.1");
  files["about.py"] = "__version__ = compute()\n";
  CHECK(MadeByBuildOf(files) == "its version number");
}

}  // namespace
}  // namespace tidegate::test
