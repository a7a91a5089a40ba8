#include "resolver/pypi/requirement_edit.h"

#include "core/text.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

std::string PyprojectWithB(std::string_view text, const Section& section = {}) {
  return Must(pypi::WithRequirement("pyproject.toml", text, "b>=2", section));
}

TEST_CASE("Python requirements join a list in the list's own style") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"['a']", "['a', 'b>=2']"},
      {R"(["B<1", "c"] # keep)", R"(["b>=2", "c"] # keep)"},
      {"[]", "[\n    \"b>=2\",\n]"},
      {"[\n  # none\n]", "[\n  # none\n    \"b>=2\",\n]"},
      {"[\n  'a',  # ]\n]", "[\n  'a',  # ]\n  'b>=2',\n]"},
      {"[\n\t'a' # é\n]", "[\n\t'a', # é\n\t'b>=2'\n]"}};
  const std::string head = "[project]\nreadme = '''\ndependencies = []\n'''\ndependencies = ";
  for (const auto& [before, after] : cases) {
    CHECK(PyprojectWithB(head + before) == head + after);
    const auto on_windows = [&](const std::string& list) {
      return "\xEF\xBB\xBF" + ReplaceAll(head + list + "\n", "\n", "\r\n");
    };
    CHECK(PyprojectWithB(on_windows(before)) == on_windows(after));
  }
}

TEST_CASE("Python requirements take on the extras and marker of the entry that they replace") {
  const auto with = [](std::string_view text, std::string_view added) {
    return Must(pypi::WithRequirement("requirements.txt", text, added, {}));
  };
  CHECK(with("B[x]==1; os_name=='posix'  # why", "b>=2") == "b[x]>=2; os_name=='posix'  # why");
  CHECK(with("b[x]==1", "b[y]>=2") == "b[x,y]>=2");
  CHECK(with("b[x] ; os_name=='nt'", "b>=2 ; os_name == 'nt'") == "b[x]>=2 ; os_name == \"nt\"");
  CHECK(with("b @ https://files.example/b;1.whl ; os_name=='nt'", "b>=2") ==
        "b>=2 ; os_name == \"nt\"");
}

TEST_CASE("Python requirements get the list and table that they lack") {
  const std::string list = " = [\n    \"b>=2\",\n]\n";
  CHECK(PyprojectWithB("") ==
        "[project]\nname = \"app\"\nversion = \"0.1.0\"\ndependencies" + list);
  CHECK(PyprojectWithB("[project]\nname='x'\n\n[project.urls]\n") ==
        "[project]\nname='x'\ndependencies" + list + "\n[project.urls]\n");
  CHECK(PyprojectWithB("[project]", {.group = "dev"}) ==
        "[project]\n\n[dependency-groups]\ndev" + list);
  CHECK(PyprojectWithB("[project]\noptional-dependencies.y=[]\n", {.extra = "x"}) ==
        "[project]\noptional-dependencies.y=[]\noptional-dependencies.x" + list);
  CHECK(PyprojectWithB("[dependency-groups]\n'My_Docs'=[{include-group='a'}]",
                       {.group = "my-docs"}) ==
        "[dependency-groups]\n'My_Docs'=[{include-group='a'}, \"b>=2\"]");
}

TEST_CASE("Python requirements files keep their comments and encoding when added to") {
  const auto with_b = [](std::string_view text) {
    return Must(pypi::WithRequirement("requirements.txt", text, "b>=2", {}));
  };
  CHECK(with_b("") == "b>=2\n");
  CHECK(with_b("# b\r\na") == "# b\r\na\r\nb>=2\r\n");
  CHECK(with_b("B \\\n ==1  # why\nc\n") == "b>=2  # why\nc\n");
  CHECK(with_b(std::string("\xFF\xFE\x62\0", 4)) == std::string("\xFF\xFE\x62\0>\0=\0\x32\0", 10));
}

TEST_CASE("Python requirements are not added where that would break the manifest") {
  const auto refusal = [](std::string_view name, std::string_view text,
                          std::string_view added = "b") {
    return MustFail(pypi::WithRequirement(name, text, added, {})).message();
  };
  CHECK_CONTAINS(refusal("requirements.txt", "a==1 --hash=sha256:00"), "pins by hash");
  CHECK_CONTAINS(refusal("requirements.txt", "", "b\n-e ."), "requirements.txt");
  CHECK_CONTAINS(refusal("requirements.txt", "b;os_name=='a'\nb;os_name=='b'"), "listed 2 times");
  CHECK_CONTAINS(refusal("pyproject.toml", "[project]\ndynamic=['dependencies']"), "dynamic");
  CHECK_CONTAINS(refusal("pyproject.toml", "[tool.poetry]"), "Poetry");
  CHECK_CONTAINS(refusal("pyproject.toml", "project={name='x'}"), "cannot be edited");
  CHECK_CONTAINS(refusal("Pipfile", ""), "only pyproject.toml and requirements files");
}

}  // namespace
}  // namespace tidegate::test
