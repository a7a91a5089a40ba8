#include "core/text.h"
#include "resolver/pypi/sample_project.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

SampleFiles RequirementsTxt(const std::string& text) {
  return {{"requirements.txt", text}};
}

TEST_CASE("Python requirements read the same however they were saved") {
  const std::string text = "# top\r\nOne_Pkg [b,a] >= 1 # why\r\n\r\ntwo \\\r\n  ==2\r\n";
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char c : text) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  for (const std::string& saved : {text, ReplaceAll(text, "\r", ""), ReplaceAll(text, "\n", ""),
                                   "\xEF\xBB\xBF" + text, little, big}) {
    const auto project = Must(LoadSample(RequirementsTxt(saved)));
    CHECK(NeedsOf(project) == "one-pkg[a,b]>=1, two==2");
    CHECK(!project.locked);
  }
  CHECK_CONTAINS(RefusalOf(RequirementsTxt(little.substr(2))), "save it as UTF-8");
  CHECK_CONTAINS(RefusalOf(RequirementsTxt(little + "x")), "not valid UTF-16LE");
}

TEST_CASE("Python requirements include files from beside the one that names them") {
  const auto project = Must(LoadSample({{"dev.in", "-r sub/a.txt\n--requirement=sub/b.txt\n"},
                                        {"sub/a.txt", "a\n-rb.txt\n-c '../my pins.txt'\n"},
                                        {"sub/b.txt", "b\n"},
                                        {"my pins.txt", "c<2\n"}},
                                       {}, "dev.in"));
  CHECK(NeedsOf(project) == "a, b");
  REQUIRE(project.constraints.size() == 1);
  CHECK(project.constraints[0].ToString() == "c<2");
}

TEST_CASE("Python requirements name the line that cannot be honoured") {
  const SampleFiles cases = {{"-r requirements.txt", "requirements.txt includes itself"},
                             {"-r ../other.txt", "outside the project"},
                             {"-r https://files.example/r.txt", "outside the project"},
                             {"-c missing.txt", "missing.txt does not exist"},
                             {"-r", "-r needs a value"},
                             {"--frobnicate", "'--frobnicate' is not an option"},
                             {"b==${VERSION}", "not expanded"},
                             {"b=1.0", "not a version specifier"},
                             {"b==1 --hash=md5:00", "--hash takes sha256"},
                             {"b==1 --hash=sha256:00", "malformed"},
                             {"<<<<<<< HEAD", "merge-conflict marker"}};
  for (const auto& [line, problem] : cases) {
    const std::string refusal = RefusalOf(RequirementsTxt("a\n" + line));
    CHECK_CONTAINS(refusal, "requirements.txt: line 2");
    CHECK_CONTAINS(refusal, problem);
  }
  SampleFiles chain;
  for (int at = 0; at < 40; ++at)
    chain[fmt::format("{}.txt", at)] = fmt::format("-r {}.txt", at + 1);
  CHECK_CONTAINS(RefusalOf(chain, {}, "0.txt"), "limit of 32 levels");
}

TEST_CASE("Python requirements with one hash are a lockfile, and need pins and hashes throughout") {
  const std::string hash = " --hash=sha256:" + std::string(64, 'a') + "\n";
  const SampleFiles files = RequirementsTxt("a==1" + hash + "b==2; os_name == 'nt'" + hash);
  const auto project = Must(LoadSample(files));
  CHECK(project.lockfile == "requirements.txt");
  CHECK(project.manifest == "requirements.txt");
  CHECK(LockedOf(project) == "a@1");
  CHECK(project.locked->front().hashes.size() == 1);
  CHECK(LockedOf(Must(LoadSample(files, {.everything = true}))) == "a@1 b@2");
  CHECK(LockedOf(Must(
            LoadSample({{"requirements.txt", "a\n-c c.txt"}, {"c.txt", "a==1" + hash}}))) == "a@1");
  CHECK_CONTAINS(RefusalOf(RequirementsTxt("a==1" + hash + "b==2")), "line 2: b has no --hash");
  CHECK_CONTAINS(RefusalOf(RequirementsTxt("a>=1" + hash)), "line 1: a has no == version");
  CHECK_CONTAINS(RefusalOf(RequirementsTxt("a==1" + hash + "A==2" + hash)), "both 1 and 2 of a");
}

TEST_CASE("Python requirements list other origins and options, with no password") {
  const auto project = Must(LoadSample(RequirementsTxt(R"(
-i https://me:secret@index.example/simple
--extra-index-url=https://${HOST}/simple
--no-index --pre
-e git+https://me:secret@git.example/a.git@v1#egg=a
b @ https://files.example/b.zip#sha256=00 ; os_name == "posix"
c @ https://files.example/c.zip ; os_name == "nt"
wheels/d-1-py3-none-any.whl
-e ../e
)")));
  CHECK(ForeignOf(project) ==
        "a, a git dependency, git+https://git.example/a.git@v1#egg=a\n"
        "b, a URL dependency, https://files.example/b.zip#sha256=00\n"
        ", a local archive, wheels/d-1-py3-none-any.whl\n"
        ", a path outside the project, ../e\n");
  REQUIRE(project.indexes.size() == 2);
  CHECK(project.indexes[0].url == "https://index.example/simple");
  CHECK(project.indexes[1].url == "https://${HOST}/simple");
  CHECK(project.indexes[1].place == "requirements.txt: line 3: --extra-index-url");
  CHECK(Join(project.ignored, "; ") == "requirements.txt: --no-index; requirements.txt: --pre");
}

TEST_CASE("Python requirements make members of folders in the project") {
  const auto project =
      Must(LoadSample({{"requirements.txt", "-e ./one[fast]\n./two\n-e ./gone ; os_name == 'nt'\n"},
                       {"one/pyproject.toml",
                        "[project]\nname='one'\ndependencies=['a','two']\noptional-dependencies={"
                        "fast=['b'],slow=['c']}"},
                       {"one/src/one/__init__.py", ""},
                       {"two/pyproject.toml", "[project]\nname='two'\ndependencies=['d']"}}));
  CHECK(NeedsOf(project) == "a, b, d");
  CHECK(MembersOf(project) == "one=one/src two=two");
  CHECK_CONTAINS(RefusalOf({{"requirements.txt", "-e ."}, {"setup.py", ""}}),
                 "has no [project] table, and no setup.py stands in");
  CHECK(MembersOf(Must(LoadSample({{"requirements.txt", "-e ./old"},
                                   {"old/setup.py", "setup(name='kit')"}}))) == "kit=old");
}

}  // namespace
}  // namespace tidegate::test
