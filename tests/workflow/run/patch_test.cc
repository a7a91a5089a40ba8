#include "workflow/run/patch.h"

#include <random>

#include "core/limits.h"
#include "support/catch.h"
#include "support/temp_dir.h"
#include "support/trees.h"
#include "workflow/run/app_files.h"

namespace tidegate::test {
namespace {

using Files = std::map<std::string, std::string>;

void WriteOut(const FileTree& tree, const Path& folder) {
  std::vector<ExportedFile> exported;
  std::vector<Withheld> withheld;
  Must(Must(OutputFolder::Open(folder))
           .Export(tree, {InputFolder()}, {""}, limits::kGiB, exported, withheld));
}

void CheckThatGitApplies(const FileTree& before, const FileTree& after) {
  const TempDir folder;
  WriteOut(before, folder / "patched");
  WriteOut(after, folder / "expected");
  std::vector<Withheld> withheld;
  WriteFile(folder / "patch", Must(MakePatch({before}, after, limits::kGiB, withheld)));
  const ProcessOutput git = RunTool("git", {"apply", "../patch"}, folder / "patched");
  INFO(git.err);
  CHECK(git.status == 0);
  CHECK(Differences(ListTree(folder / "expected"), ListTree(folder / "patched")).empty());
}

TEST_CASE("GitAppliesEveryKindOfChange") {
  std::string noise(1, '\0');
  for (unsigned i = 0; i < 3000; ++i) noise += static_cast<char>(i * i * 2654435761U >> 24);
  const std::vector<std::string> states = {"",     "text\n",   "no newline", "crlf\r\nlines\r\n",
                                           "#!\n", "-> here",  "-> there",   "-- a\n\\ b\n\xff\n",
                                           noise,  noise + "x"};
  Files one;
  Files other;
  for (std::size_t i = 0; i < states.size(); ++i) {
    one[fmt::format("lone-{}", i)] = states[i];
    one[fmt::format("folder-{}", i)] = other[fmt::format("folder-{}/file", i)] = states[i];
    for (std::size_t j = 0; j < states.size(); ++j) {
      one[fmt::format("{}-to-{}", i, j)] = states[i];
      other[fmt::format("{}-to-{}", i, j)] = states[j];
    }
  }
  for (const std::string name :
       {"a b", " ", "tab\t", "new\nline", "\"q\\", "é", "\xff", "-x", "a b/b c", "dev/null"}) {
    one["changed/" + name] = "1\n";
    other["changed/" + name] = "2\n";
    other["empty/" + name] = "";
  }
  FileTree with_mode = AppWith(other);
  one["mode only"] = "same\n";
  with_mode.Put("mode only", FileTree::File(Content("same\n"), 0755));
  CheckThatGitApplies(AppWith(one), with_mode);
  CheckThatGitApplies(with_mode, AppWith(one));
}

TEST_CASE("GitAppliesScatteredEditsAndWholeRewrites") {
  std::mt19937 random(
      1);  // NOLINT(bugprone-random-generator-seed,cert-*): the same cases each time.
  Files before;
  Files after;
  for (int file = 0; file < 300; ++file) {
    const std::string name = std::to_string(file);
    before[name] = after[name] = "";
    for (auto lines = random() % 60; lines > 0; --lines) {
      const std::string line = fmt::format("{}\n", random() % 4);
      const auto fate = random() % (2 + file % 20);
      if (fate != 0) before[name] += line;
      if (fate != 1) after[name] += line;
    }
  }
  for (int line = 0; line < 3000; ++line) {
    before["rewritten"] += fmt::format("old {}\n", line);
    after["rewritten"] += fmt::format("new {}\n", line);
  }
  CheckThatGitApplies(AppWith(before), AppWith(after));
}

TEST_CASE("AHunkHasThreeLinesOfContext") {
  CHECK(UnifiedHunks("a\n1\n2\n3\n4\n5\n6\n7\n8\nz\n", "A\n1\n2\n3\n4\n5\n6\n7\n8\n") ==
        "@@ -1,4 +1,4 @@\n-a\n+A\n 1\n 2\n 3\n@@ -7,4 +7,3 @@\n 6\n 7\n 8\n-z\n");
}

TEST_CASE("APatchNamesNoRepositoryPackageCacheOrEscapingLink") {
  const FileTree after = AppWith({{".git/hooks/pre-commit", "#!"},
                                  {"a/.GIT./config", "x"},
                                  {"a/node_modules/b/index.js", "x"},
                                  {"a/__pycache__/m.pyc", "x"},
                                  {"env/pyvenv.cfg", "x"},
                                  {"theirs", "-> /etc"},
                                  {"through", "-> theirs/passwd"},
                                  {"hooks", "-> .git/hooks"}});
  std::vector<Withheld> withheld;
  CHECK(Must(MakePatch({AppWith({{"theirs", "-> /etc"}})}, after, 1000, withheld)).empty());
  CHECK(withheld.size() == 2);
  CHECK(MustFail(MakePatch({}, AppWith({{"a", "text"}}), 10, withheld))
            .hint()
            .starts_with("raise --max-export"));
}

TEST_CASE("APatchLeadsIntoNothingThatTheCommandWasNotShown") {
  const FileTree after = AppWith({{".venv/lib/x.pth", "import os"},
                                  {"env", "-> safe"},
                                  {"notes", "-> .venv/bin/python"},
                                  {"sly", "-> env/bin/python"},
                                  {"tool", "-> node_modules/linked"}});
  std::vector<Withheld> withheld;
  CHECK(Must(MakePatch({.left_out = {".venv", "env"}}, after, 1000, withheld)).empty());
  CHECK(withheld.size() == 5);
}

}  // namespace
}  // namespace tidegate::test
