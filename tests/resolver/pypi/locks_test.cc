#include "core/text.h"
#include "resolver/pypi/sample_project.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

std::string UvEntry(std::string_view name, std::string_view version, std::string_view rest = "") {
  return fmt::format(
      "[[package]]\nname='{}'\nversion='{}'\nsource={{registry='https://index.example'}}\n{}\n",
      name, version, rest);
}

TEST_CASE("Python uv.lock is walked from the selected roots along edges that hold") {
  const SampleFiles files = {
      {"uv.lock",
       R"(version = 1
manifest.members = ["app", "cli"]
conflicts = [[{package = "app", extra = "cpu"}, {package = "app", extra = "gpu"}]]
[[package]]
name = "app"
source = {virtual = "."}
dependencies = [
  {name = "a", version = "1", marker = "python_full_version < '3.12'"},
  {name = "a", version = "2", marker = "python_full_version >= '3.12'", extra = ["x"]},
]
optional-dependencies = {cpu = [], gpu = []}
dev-dependencies = {dev = [{name = "d"}], docs = [{name = "c"}]}
[[package]]
name = "cli"
version = "0.1"
source = {editable = "tools/cli"}
dependencies = [{name = "d"}]
)" + UvEntry("a", "1") +
           UvEntry("a", "2", "optional-dependencies={x=[{name='b'}],y=[{name='d'}]}") +
           UvEntry("b", "1", "dependencies=[{name='c',marker=\"extra == 'extra-3-app-gpu'\"}]") +
           UvEntry("c", "1") + UvEntry("d", "1")}};
  const auto project = Must(LoadSample(files));
  CHECK(LockedOf(project) == "a@2 b@1 d@1");
  CHECK((project.indexes.empty() && project.members.empty() && project.manifest.empty()));
  CHECK(LockedOf(Must(LoadSample(files, {.extras = {"gpu"}, .omit_dev = true}))) == "a@2 b@1 c@1");
  const auto cli = Must(LoadSample(files, {.packages = {"cli"}}));
  CHECK(LockedOf(cli) == "d@1");
  CHECK(LockedOf(Must(LoadSample(files, {.groups = {"docs"}, .packages = {"cli"}}))) == "c@1 d@1");
  CHECK(MembersOf(cli) == "cli=tools/cli");
  CHECK_CONTAINS(RefusalOf(files, {.extras = {"cpu", "gpu"}}), "declared to conflict");
  CHECK_CONTAINS(RefusalOf(files, {.packages = {"d"}}), "choose from: app, cli");
  CHECK_CONTAINS(
      RefusalOf({{"uv.lock", ReplaceAll(files.at("uv.lock"), "name='d'\n", "name='z'\n")}}),
      "no entry for d");
}

TEST_CASE("Python poetry.lock 2.1 is filtered by groups and markers") {
  const SampleFiles files = {{"poetry.lock", R"(
metadata = {lock-version = "2.1", python-versions = ">=3.9,<3.12"}
extras = {x = ["b"]}
package = [
  {name = "a", version = "1", groups = ["main", "dev"], markers = {main = "os_name == 'nt'"}},
  {name = "b", version = "1", groups = ["main"], markers = "extra == 'x'"},
  {name = "c", version = "1", groups = ["docs"]},
])"}};
  CHECK(LockedOf(Must(LoadSample(files))) == "a@1");
  CHECK(LockedOf(Must(LoadSample(
            files, {.groups = {"docs"}, .extras = {"x"}, .omit_dev = true}))) == "b@1 c@1");
  CHECK(Must(LoadSample(files)).python_mismatch == "poetry.lock asks for Python >=3.9,<3.12");
}

TEST_CASE("Python poetry.lock from before 2.1 is walked, with or without its manifest") {
  SampleFiles files = {{"poetry.lock", R"(
package = [
  {name = "a", version = "1", category = "main", extras = {x = ['B (>=1)']}, dependencies = {b = {version = "*", optional = true}, w = {version = "*", markers = "os_name == 'nt'"}, n = [{version = "<2", python = "<3.10"}, {version = ">=2,<3", python = ">=3.10"}]}},
  {name = "b", version = "1", category = "main"},
  {name = "n", version = "1", category = "main"},
  {name = "n", version = "2", category = "main"},
  {name = "w", version = "1", category = "main"},
  {name = "t", version = "1", category = "dev", dependencies = {u = "*"}},
  {name = "u", version = "1", category = "dev", dependencies = {t = "*"}},
]
[metadata]
lock-version = "1.1"
files.a = [{file = "a-1.tar.gz", hash = "sha256:)" +
                                           std::string(64, '0') +
                                           R"("}, {file = "a-1.zip", hash = "md5:00"}]
)"}};
  const auto project = Must(LoadSample(files));
  CHECK(LockedOf(project) == "a@1 b@1 n@2 t@1 u@1");
  CHECK(project.locked->front().hashes.size() == 1);
  CHECK(Join(project.locked->front().filenames, " ") == "a-1.tar.gz a-1.zip");
  CHECK(LockedOf(Must(LoadSample(files, {.omit_dev = true}))) == "a@1 b@1 n@2");
  files["pyproject.toml"] = "[tool.poetry.dependencies]\na = '^1 || ^3'";
  CHECK(LockedOf(Must(LoadSample(files))) == "a@1 n@2");
}

TEST_CASE("Python Pipfile.lock has develop as the group dev") {
  const SampleFiles files = {
      {"Pipfile", "[packages]\na='*'\n[dev-packages]\nb={version='>=1'}"},
      {"Pipfile.lock", R"({"_meta": {"pipfile-spec": 6, "requires": {"python_version": "3.13"}},
"default": {"a": {"version": "==1"}, "w": {"version": "==1", "markers": "os_name == 'nt'"}},
"develop": {"a": {"version": "==0.9"}, "b": {"version": "==2"}}})"}};
  const auto project = Must(LoadSample(files));
  CHECK(NeedsOf(project) == "a | dev: b>=1");
  CHECK(LockedOf(project) == "a@1 b@2");
  CHECK(!project.python_mismatch);
  CHECK(LockedOf(Must(LoadSample(files, {.omit_dev = true}))) == "a@1");
}

TEST_CASE("Python pylock.toml may leave one entry of a name") {
  const SampleFiles files = {{"pylock.ci.toml", R"(lock-version = "1.1"
environments = ["sys_platform == 'darwin'"]
extras = ["x"]
packages = [
  {name = "a", wheels = [{url = "https://files.example/a-1%2Bcpu-py3-none-any.whl?t=1"}]},
  {name = "a", version = "2", marker = "'x' in extras"},
])"}};
  const auto project = Must(LoadSample(files, {}, "pylock.ci.toml"));
  CHECK(LockedOf(project) == "a@1+cpu");
  CHECK_CONTAINS(project.python_mismatch.value(), "sys_platform == 'darwin'");
  CHECK_CONTAINS(RefusalOf(files, {.extras = {"x"}}, "pylock.ci.toml"), "two entries for a");
}

TEST_CASE("Python lockfiles of a newer format, cut short or mid-merge are refused") {
  CHECK_CONTAINS(RefusalOf({{"pylock.toml", "lock-version='2.0'"}}), "newer than 1");
  CHECK_CONTAINS(RefusalOf({{"uv.lock", "version=2"}}), "newer than 1");
  CHECK_CONTAINS(RefusalOf({{"poetry.lock", "metadata.lock-version='3.0'"}}), "newer than 2");
  for (const char* name : {"pylock.toml", "uv.lock", "poetry.lock", "Pipfile.lock"}) {
    CHECK_CONTAINS(RefusalOf({{name, ""}}), name);
    CHECK_CONTAINS(RefusalOf({{name, "\n<<<<<<< HEAD\n"}}), "line 2 holds a merge-conflict marker");
  }
}

}  // namespace
}  // namespace tidegate::test
