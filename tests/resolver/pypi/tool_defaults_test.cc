#include "core/text.h"
#include "resolver/pypi/sample_project.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

constexpr std::string_view kAppTable = "[project]\nname = 'app'\nversion = '1'\n";

SampleFiles AppOf(std::string_view rest) {
  return {{"pyproject.toml", fmt::format("{}{}", kAppTable, rest)}};
}

TEST_CASE("Python sources of uv hold only for their own extra or group") {
  SampleFiles files =
      AppOf(R"(optional-dependencies = {one = ["lib"], two = ["lib"], index = ["lib"]}
[dependency-groups]
local = ["lib", "user"]
[tool.uv]
conflicts = [[{extra = "one"}, {extra = "index"}]]
sources.user = {path = "user"}
sources.lib = [{path = "a", extra = "one"}, {path = "b", extra = "two"}, {path = "a", group = "local"}]
)");
  files["a/pyproject.toml"] = "[project]\nname='lib'\noptional-dependencies.x=['for-x']";
  files["b/pyproject.toml"] = "[project]\nname='lib'";
  files["user/pyproject.toml"] = "[project]\nname='user'\ndependencies=['lib[x]']";
  CHECK(MembersOf(Must(LoadSample(files, {.extras = {"one"}}))) == "lib=a");
  CHECK(MembersOf(Must(LoadSample(files, {.extras = {"two"}}))) == "lib=b");
  const auto from_index = Must(LoadSample(files, {.extras = {"index"}}));
  CHECK(NeedsOf(from_index) == " | index: lib");
  CHECK(from_index.members.empty());
  CHECK(NeedsOf(Must(LoadSample(files, {.groups = {"local"}}))) == " | local: for-x");
  CHECK_CONTAINS(RefusalOf(files, {.extras = {"one", "two"}}), "both declare lib");
  CHECK_CONTAINS(RefusalOf(files, {.extras = {"one", "index"}}),
                 "extra 'index' and extra 'one' are declared to conflict");
}

TEST_CASE("Python uv.lock follows an edge that turns on a conflicting extra") {
  const SampleFiles files = {{"uv.lock", R"(version = 1
conflicts = [[{package = "lib", extra = "old"}, {package = "lib", extra = "new"}]]
package = [
  {name = "app", source = {virtual = "."}, optional-dependencies = {old = [{name = "lib", extra = ["old"], marker = "extra == 'extra-3-lib-old'"}], new = [{name = "lib", extra = ["new"], marker = "extra == 'extra-3-lib-new'"}]}},
  {name = "lib", source = {virtual = "lib"}, optional-dependencies = {old = [{name = "a", version = "1"}], new = [{name = "a", version = "2"}]}},
  {name = "a", version = "1", source = {registry = "https://index.example"}},
  {name = "a", version = "2", source = {registry = "https://index.example"}},
])"}};
  CHECK(LockedOf(Must(LoadSample(files, {.extras = {"old"}}))) == "a@1");
  CHECK(LockedOf(Must(LoadSample(files, {.extras = {"new"}}))) == "a@2");
  CHECK(LockedOf(Must(LoadSample(files))).empty());
}

TEST_CASE("Python groups of Poetry are on unless they are optional") {
  const SampleFiles files = AppOf(R"(dependencies = ["a"]
[dependency-groups]
lint = ["l"]
[tool.poetry]
dependencies.a = {version = "<2"}
group.test.dependencies.t = "*"
group.dev = {optional = true, dependencies.d = "*"}
)");
  const auto project = Must(LoadSample(files));
  CHECK(NeedsOf(project) == "a | lint: l | test: t");
  CHECK(project.constraints.at(0).ToString() == "a<2");
  CHECK(NeedsOf(Must(LoadSample(files, {.omit_dev = true}))) == "a");
  CHECK(NeedsOf(Must(LoadSample(files, {.groups = {"test"}, .omit_dev = true}))) == "a | test: t");
}

TEST_CASE("Python pdm.lock installs the groups that it was locked with") {
  SampleFiles files = AppOf(R"(dependencies = ["a"]
optional-dependencies = {fast = ["f"], slow = ["s"]}
[tool.pdm.dev-dependencies]
test = ["t", "-e file:///${PROJECT_ROOT}/tools#egg=tools"]
docs = ["d"]
)");
  files["tools/pyproject.toml"] = "[project]\nname='tools'";
  CHECK(NeedsOf(Must(LoadSample(files))) == "a | docs: d | test: t");
  files["pdm.lock"] = R"(metadata = {lock_version = "4.5.0", groups = ["default", "fast", "test"]}
package = [
  {name = "a", version = "1", groups = ["default"], files = [{file = "a-1.tar.gz", hash = "sha256:)" +
                      std::string(64, '0') + R"("}]},
  {name = "a", version = "1", extras = ["x"], groups = ["test"]},
  {name = "f", version = "1", groups = ["fast"]},
  {name = "t", version = "1", groups = ["test"]},
  {name = "tools", version = "1", groups = ["test"], path = "./tools", editable = true},
  {name = "w", version = "1", groups = ["default"], marker = "os_name == 'nt'"},
])";
  const auto project = Must(LoadSample(files));
  CHECK(LockedOf(project) == "a@1 f@1 t@1");
  CHECK(project.locked->front().hashes.size() == 1);
  CHECK(NeedsOf(project) == "a | fast: f | test: t");
  CHECK(MembersOf(project) == "tools=tools");
  CHECK(LockedOf(Must(LoadSample(files, {.omit_dev = true}))) == "a@1");

  files["pdm.lock"] =
      R"(metadata = {lock_version = "4.1", files."b 1" = [{url = "https://files.example/b-1.tar.gz"}]}
package = [
  {name = "a", version = "1", dependencies = ["b>=1", "w; os_name == 'nt'"]},
  {name = "a", version = "1", extras = ["x"], dependencies = ["t"]},
  {name = "b", version = "1"}, {name = "t", version = "1"}, {name = "w", version = "1"},
])";
  const auto older = Must(LoadSample(files, {.omit_dev = true}));
  CHECK(LockedOf(older) == "a@1 b@1");
  CHECK(older.locked->back().filenames.at(0) == "b-1.tar.gz");
  CHECK_CONTAINS(RefusalOf({{"pdm.lock", "metadata.lock_version='5.0'"}}), "newer than 4");
}

TEST_CASE("Python pdm.lock may list an extra that it pins only in part") {
  SampleFiles files =
      AppOf(R"(optional-dependencies = {all = ["app[fast,slow]"], fast = ["f"], slow = ["s"]})");
  files["pdm.lock"] = R"(metadata = {lock_version = "4.5.0", groups = ["default", "all", "fast"]}
package = [{name = "f", version = "1", groups = ["all", "fast"]}])";
  const auto project = Must(LoadSample(files));
  CHECK(LockedOf(project) == "f@1");
  CHECK(Join(project.ignored, "; ") == "pdm.lock: the extra all, which it pins only in part");
}

TEST_CASE("Python projects' own release ages are read in each spelling") {
  constexpr Timestamp kToday = 1'000'000'000;
  const std::map<std::string, Timestamp> cases = {{"'2001-01-01T00:00:00Z'", 978'307'200},
                                                  {"2001-01-01T00:00:00Z", 978'307'200},
                                                  {"'2000-12-31'", 978'307'199},
                                                  {"'1 week'", kToday - (7 * kSecondsPerDay)},
                                                  {"'36h'", kToday - (36 * kSecondsPerHour)},
                                                  {"'P1DT12H'", kToday - (36 * kSecondsPerHour)},
                                                  {"'PT2H'", kToday - (2 * kSecondsPerHour)},
                                                  {"false", 0}};
  for (const auto& [text, latest] : cases) {
    INFO(text);
    const auto project = Must(LoadSample(AppOf("[tool.uv]\nexclude-newer = " + text)));
    CHECK(project.limits.LatestFor("a", kToday) == latest);
    CHECK(project.ignored.empty());
  }
  for (const std::string text : {"'soon'", "'P1M'", "'3 months'", "7"})
    CHECK_CONTAINS(RefusalOf(AppOf("[tool.uv]\nexclude-newer = " + text)), "neither a time nor");

  const auto poetry = Must(LoadSample(
      {{"requirements.txt", "--only-binary A_b\n"},
       {"poetry.toml", "[solver]\nmin-release-age = 2\nmin-release-age-exclude = ['ours']"}}));
  CHECK(poetry.limits.LatestFor("a", kToday) == kToday - (2 * kSecondsPerDay));
  CHECK(poetry.limits.LatestFor("ours", kToday) == 0);
  CHECK((poetry.limits.NeedsWheel("a-b") && !poetry.limits.NeedsWheel("a")));
}

TEST_CASE("Python files and settings that are not obeyed are named") {
  const auto project =
      Must(LoadSample({{"requirements.txt", "a\n"},
                       {"pyproject.toml", "[tool.hatch.envs.default]\n[tool.uv]\nno-build = true"},
                       {"uv.toml", "no-binary = true\nindex-url = 'https://index.example/simple'"},
                       {"environment.yml", "name: x"}}));
  CHECK(Join(project.ignored, "; ") ==
        "environment.yml: it is not read; pyproject.toml: tool.hatch.envs; "
        "pyproject.toml: tool.uv.no-build, beside uv.toml; uv.toml: no-binary");
  CHECK(project.indexes.at(0).place == "uv.toml: index-url");
}

}  // namespace
}  // namespace tidegate::test
