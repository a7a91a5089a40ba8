#include "core/text.h"
#include "resolver/pypi/sample_project.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

SampleFiles AppWith(const std::string& rest) {
  return {{"pyproject.toml", "[project]\nname = 'app'\n" + rest}};
}

TEST_CASE("Python extras and groups are selected as uv selects them") {
  const SampleFiles files = AppWith(R"(dependencies = ["a"]
[project.optional-dependencies]
Fast_IO = ["b"]
all = ["app[fast-io,all]", "c"]
[dependency-groups]
dev = [{include-group = "Test"}, "d"]
test = ["e"]
[tool.uv]
dev-dependencies = ["f"]
)");
  CHECK(NeedsOf(Must(LoadSample(files))) == "a | dev: d, e, f");
  CHECK(NeedsOf(Must(LoadSample(files, {.groups = {"test"}, .omit_dev = true}))) == "a | test: e");
  CHECK(NeedsOf(Must(LoadSample(files, {.extras = {"ALL"}, .omit_dev = true}))) ==
        "a | all: a, b, c");
  const auto all = Must(LoadSample(files, {.everything = true}));
  CHECK(NeedsOf(all) == "a | all: a, b, c | fast-io: b | dev: d, e, f | test: e");
  CHECK((all.needs[3].is_default && !all.needs[4].is_default));
  CHECK(all.members.empty());
  CHECK(RefusalOf(files, {.groups = {"docs"}}) ==
        "the project has no group named 'docs' / choose from: dev, test");
  CHECK_CONTAINS(RefusalOf(files, {.extras = {"x"}}), "choose from: all, fast-io");
  CHECK(NeedsOf(Must(LoadSample(AppWith(
            "[dependency-groups]\ndev=['a']\ndocs=['b']\n[tool.uv]\ndefault-groups=['docs']")))) ==
        " | docs: b");
}

TEST_CASE("Python workspace members are first-party, and pass their markers on") {
  SampleFiles files = AppWith(R"(dependencies = ["core", "win; os_name == 'nt'", "g"]
[tool.uv]
workspace = {members = ["libs/*"], exclude = ["libs/old"]}
constraint-dependencies = ["a<2"]
override-dependencies = ["b==1"]
index = [{name = "mine", url = "https://index.example/simple"}]
compile-bytecode = true
dev-dependencies = ["t"]
[tool.uv.sources]
core = {workspace = true}
g = [{index = "mine", marker = "os_name == 'nt'"}, {git = "https://git.example/g"}]
)");
  files["libs/core/pyproject.toml"] = "[project]\nname='core'\ndependencies=['a']";
  files["libs/win/pyproject.toml"] = "[project]\nname='win'\ndependencies=['w']";
  files["libs/cli/pyproject.toml"] =
      "[project]\nname='cli'\ndependencies=['core','c']\n[build-system]";
  files["libs/old/pyproject.toml"] = "broken";
  files["libs/notes/README"] = "";
  const auto project = Must(LoadSample(files));
  CHECK(NeedsOf(project) == "a | dev: t");
  CHECK(MembersOf(project) == "core=libs/core");
  CHECK(ForeignOf(project) == "g, a git dependency, https://git.example/g\n");
  CHECK(project.constraints.at(0).ToString() == "a<2");
  CHECK(project.overrides.at(0).ToString() == "b==1");
  CHECK(project.indexes.at(0).url == "https://index.example/simple");
  CHECK(Join(project.ignored, "") == "pyproject.toml: tool.uv.compile-bytecode");

  const auto cli = Must(LoadSample(files, {.packages = {"cli"}}));
  CHECK(NeedsOf(cli) == "a, c");
  CHECK(MembersOf(cli) == "cli=libs/cli core=libs/core");
  CHECK(cli.foreign.empty());
  CHECK(NeedsOf(Must(LoadSample(files, {.groups = {"dev"}, .packages = {"cli"}}))) ==
        "a, c | dev: t");
  CHECK_CONTAINS(NeedsOf(Must(LoadSample(files, {.everything = true}))),
                 Must(pypi::Requirement::Parse("w; os_name == 'nt'")).ToString());
  CHECK_CONTAINS(RefusalOf(files, {.packages = {"old"}}), "choose from: app, cli, core, win");
  files.erase("libs/core/pyproject.toml");
  CHECK_CONTAINS(RefusalOf(files), "core is to come from the workspace");
}

TEST_CASE("Python members are imported from where their backend looks") {
  const SampleFiles cases = {
      {"", "app="},
      {"[tool.setuptools]\npackage-dir = {'' = 'lib'}", "app=lib"},
      {"[tool.setuptools]\npackage-dir = {'a.b' = 'lib/a/b'}", "app=lib"},
      {"[tool.setuptools.packages.find]\nwhere = ['x', 'y']", "app=x,y"},
      {"[tool.hatch.build.targets.wheel]\npackages = ['py/app']", "app=py"},
      {"[tool.poetry]\npackages = [{include = 'app', from = 'lib'}]", "app=lib"},
      {"[tool.uv.build-backend]\nmodule-root = 'code'", "app=code"},
      {"[tool.uv]\npackage = false", ""}};
  for (const auto& [table, members] : cases) {
    CHECK(MembersOf(Must(LoadSample(AppWith("[build-system]\n" + table)))) == members);
  }
  const auto project =
      Must(LoadSample(AppWith("version='1.2'\nscripts={go='app:main'}\nentry-points={'x.y'={p='app."
                              "p'}}\n[tool.uv]\npackage=true")));
  CHECK(project.members.at(0).version == "1.2");
  CHECK(project.members.at(0).entry_points ==
        "[console_scripts]\ngo = app:main\n\n[x.y]\np = app.p\n");
}

TEST_CASE("Python dependencies in Poetry's tables become standard requirements") {
  const SampleFiles files = {{"pyproject.toml", R"([tool.poetry]
name = "app"
package-mode = false
source = [{name = "mine", url = "https://index.example/simple"}]
extras = {x = ["Opt"]}
group.dev.dependencies = {t = "*"}
[tool.poetry.dependencies]
python = "^3.9"
a = "^1.2.3"
b = "^0.2"
c = "^0.0.3"
d = "~1.2.3"
e = "~1"
f = {version = "1.2.*", extras = ["z"]}
g = ">= 1 < 2"
opt = {version = "2", optional = true}
)"}};
  const auto project = Must(LoadSample(files, {.extras = {"x"}}));
  std::vector<std::string> base;
  for (const char* text : {"a>=1.2.3,<2", "b>=0.2,<0.3", "c>=0.0.3,<0.0.4", "d>=1.2.3,<1.3",
                           "e>=1,<2", "f[z]==1.2.*", "g>=1,<2"}) {
    base.push_back(Must(pypi::Requirement::Parse(text)).ToString());
  }
  CHECK(NeedsOf(project) == Join(base, ", ") + " | x: opt==2 | dev: t");
  CHECK(project.indexes.size() == 1);
  CHECK(project.members.empty());
  CHECK(!project.python_mismatch);
}

TEST_CASE("Python dynamic dependencies are read from setuptools' files") {
  SampleFiles files = AppWith(
      "dynamic=['dependencies']\n[tool.setuptools.dynamic]\ndependencies={file=['base.in']}");
  files["base.in"] = "a>=1\n";
  CHECK(NeedsOf(Must(LoadSample(files))) == "a>=1");
}

TEST_CASE("Python manifests that cannot be honoured are refused by name") {
  const SampleFiles cases = {
      {"dynamic = ['dependencies']", "dependencies are dynamic"},
      {"dependencies = 'a'", "project.dependencies is not a list of strings"},
      {"dependencies = ['a', 'b=1']", "project.dependencies: entry 2"},
      {"dependencies = [", "not valid TOML"},
      {"requires-python = 'three'", "not a range of Python versions"},
      {"[dependency-groups]\na=[{include-group='b'}]\nb=[{include-group='a'}]", "includes itself"},
      {"[dependency-groups]\na=[{include-group='b'}]", "'b', which does not exist"},
      {"[tool.uv.workspace]\nmembers=['../*']", "outside the project"},
      {"[tool.poetry.dependencies]\na='^1 || ^3'", "only be used with a poetry.lock"},
      {R"(scripts={go="a:b\n[x]"})", "entry point 'go' is malformed"},
      {"[tool.setuptools]\npackage-dir={''='..'}", "is not in the project"}};
  for (const auto& [text, problem] : cases) CHECK_CONTAINS(RefusalOf(AppWith(text)), problem);
}

TEST_CASE("Python projects say who asks for another Python") {
  CHECK(Must(LoadSample(AppWith("requires-python='>=3.9,<3.13'"))).python_mismatch ==
        "pyproject.toml asks for Python >=3.9,<3.13");
  CHECK(Must(LoadSample(AppWith("[tool.poetry.dependencies]\npython='~2.7 || ~3.11'")))
            .python_mismatch);
  const std::map<std::string, bool> requests = {
      {"3.13\r\n", false}, {"3.13.1", false}, {"cpython@3.13", false}, {"3.11\n3.13", false},
      {"system", false},   {">=3.10", false}, {"3.12", true},          {"pypy3.13", true}};
  for (const auto& [request, mismatches] : requests) {
    INFO(request);
    SampleFiles files = AppWith("");
    files[".python-version"] = request;
    CHECK(Must(LoadSample(files)).python_mismatch.has_value() == mismatches);
  }
}

TEST_CASE("Python files are chosen so that none hides another unnoticed") {
  const std::string tools = "[tool.ruff]\nline-length = 99";
  CHECK(LoadSample({{"pyproject.toml", tools}}).FailedWith(Code::kNotFound));
  CHECK(LoadSample({}).FailedWith(Code::kNotFound));

  SampleFiles files = AppWith("requires-python='<3'\ndependencies=[]");
  files["requirements.txt"] = "a";
  CHECK(NeedsOf(Must(LoadSample(files))) == "a");
  CHECK(Must(LoadSample(files)).python_mismatch);
  files["pylock.toml"] = "lock-version='1.0'";
  CHECK(Must(LoadSample(files, {}, "requirements.txt")).lockfile == "pylock.toml");

  files["pyproject.toml"] = "[project]\nname='app'\ndependencies=['b']\n";
  CHECK(NeedsOf(Must(LoadSample(files))) == "b");
  CHECK(Join(Must(LoadSample(files)).ignored, "") ==
        "requirements.txt: pyproject.toml is used instead");
  CHECK(Must(LoadSample(files, {}, "requirements.txt")).lockfile.empty());

  files["uv.lock"] = "version=1";
  CHECK_CONTAINS(RefusalOf(files), "several Python lockfiles: pylock.toml and uv.lock");
  CHECK(Must(LoadSample(files, {}, "pylock.toml")).manifest == "pyproject.toml");
  files["pyproject.toml"] += "[tool.uv]";
  CHECK(Must(LoadSample(files)).lockfile == "uv.lock");
  CHECK_CONTAINS(RefusalOf(files, {}, "poetry.lock"), "poetry.lock does not exist");
}

}  // namespace
}  // namespace tidegate::test
