#include "runtime/input/git_ignore.h"

#include <random>

#include "core/text.h"
#include "runtime/input/app_tree.h"
#include "runtime/input/input_folder.h"
#include "support/catch.h"
#include "support/temp_dir.h"
#include "support/trees.h"

namespace tidegate::test {
namespace {

std::string GitIn(const Path& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"-c", "user.name=n", "-c", "user.email=n@mail.example"});
  const ProcessOutput git =
      RunTool("git", std::move(arguments), folder, {"HOME=" + GetEnv("HOME").value_or("/")});
  INFO(git.err);
  REQUIRE(git.status == 0);
  return git.out;
}

std::string ShownOf(const Path& folder, const std::vector<std::string>& includes = {}) {
  const TempDir scratch;
  Spool spool(scratch.path());
  Progress quiet;
  const InputFolder input = Must(InputFolder::Read(folder, includes, scratch.path(), spool, quiet));
  std::set<std::string> paths;
  WalkTree(input.files, "", [&](const std::string& path, const FileTree& node) {
    if (!node.is_directory()) paths.insert(path);
    return true;
  });
  return Join(paths, "|");
}

void CheckThatGitListsTheSame(const Path& folder) {
  const std::string listed = GitIn(folder, {"ls-files", "-z", "-co", "--exclude-standard"});
  const std::vector<std::string_view> paths = Words(listed, std::string_view("\0", 1));
  CHECK(ShownOf(folder) == Join(std::set(paths.begin(), paths.end()), "|"));
}

std::string RandomIgnoreFile(std::mt19937& random) {
  const std::vector<std::string> names = {
      "a",     "b",    "a",  "*",    "**",   "**",    "x",      "*.o",         "a*", "?", "[ab]",
      "[!a]*", "x\\ ", "x ", "\\#x", "\\!x", "\\[x]", "[^a-w]", "[[:upper:]]", "#x", "é", "***"};
  std::string text = random() % 4 == 0 ? "\xEF\xBB\xBF" : "";
  for (auto count = random() % 4; count > 0; --count) {
    std::vector<std::string> parts(1 + (random() % 3));
    for (std::string& part : parts) part = names[random() % names.size()];
    for (const std::string& piece : {std::string("!"), std::string("/")}) {
      if (random() % 3 == 0) text += piece;
    }
    text += Join(parts, "/") + (random() % 4 == 0 ? "/" : "");
    text += random() % 4 == 0 ? "\r\n" : "\n";
  }
  return text;
}

TEST_CASE("IgnoreRulesAgreeWithGitOnRandomPatterns") {
  const TempDir top;
  GitIn(top.path(), {"init", "-q"});
  for (const char* folder : {"", "a/", "a/a/", "a/b/", "a/b/a/", "b/", "b/a/"}) {
    for (const char* name : {"x", "x.o", "ab", "X", ".x", "x ", "#x", "!x", "[x]", "é"})
      WriteFile(top / (std::string(folder) + name), "");
  }
  std::mt19937 random(1);
  for (int round = 0; round < 150; ++round) {
    std::string rules;
    for (const char* file : {".gitignore", "a/.gitignore", "a/b/.gitignore", ".git/info/exclude"}) {
      WriteFile(top / file, RandomIgnoreFile(random));
      rules += fmt::format("{}:\n{}", file, Slurp(top / file));
    }
    INFO(rules);
    CheckThatGitListsTheSame(top.path());
  }
}

TEST_CASE("WhatGitTracksIsNotIgnoredInAnyFormOfIndex") {
  for (const char* format : {"sha1", "sha256"}) {
    const TempDir folder;
    const Path top = folder / "top";
    for (const char* path : {"lib/dist/kept.js", "lib/dist/new.js", "lib/a.log", "lib/b.log",
                             "lib/later.log", "lib/notes.BAK", "lib/.env.test"}) {
      WriteFile(top / path, "text\n");
    }
    WriteFile(top / "lib" / std::string(200, 'n'), "");
    WriteFile(top / ".gitignore", "dist/\n*.log\n");
    WriteFile(folder / "my rules", "*.bak\n");
    GitIn(top, {"init", "-q", "--object-format", format});
    GitIn(top, {"config", "core.ignoreCase", "true"});
    GitIn(top, {"config", "includeIf.gitdir:top/.path", "../../more"});
    WriteFile(folder / "more", fmt::format("[Core]\nexcludesFile = \"{}\" ; mine\n",
                                           (folder / "my rules").string()));
    GitIn(top, {"add", "-f", "lib/dist/kept.js", "lib/a.log", "lib/.env.test", "lib/n*n"});
    GitIn(top, {"commit", "-qm", "first"});
    CheckThatGitListsTheSame(top);
    GitIn(top, {"add", "-fN", "lib/later.log"});
    CheckThatGitListsTheSame(top / "lib");
    GitIn(top, {"update-index", "--index-version", "4"});
    CheckThatGitListsTheSame(top);

    GitIn(top, {"worktree", "add", "-q", "../linked"});
    WriteFile(top / ".git/info/exclude", "local\n");
    WriteFile(folder / "linked/local", "");
    CheckThatGitListsTheSame(folder / "linked");

    WriteFile(top / "lib/.env.test", "text\nKEY=mine\n");
    CHECK_FALSE(Contains(ShownOf(top), ".env.test"));
  }
}

TEST_CASE("AnIndexThatIsCutShortIsAnError") {
  const TempDir top;
  WriteFile(top / "file", "");
  GitIn(top.path(), {"init", "-q"});
  GitIn(top.path(), {"add", "file"});
  const std::string index = Slurp(top / ".git/index");
  for (std::size_t size = 0; size < 12 + 72; ++size) {
    WriteFile(top / ".git/index", index.substr(0, size));
    CHECK_CONTAINS(MustFail(GitIgnore::Open(top.path())).hint(), "git reset");
  }
}

TEST_CASE("IncludeShowsIgnoredFilesButCredentialsOnlyByName") {
  const TempDir top;
  for (const char* path : {"dist/a.js", "dist/.env", "p/q/dist/b.js", "tmp/c", "tmp/d/e", ".env"})
    WriteFile(top / path, "");
  WriteFile(top / ".gitignore", "dist\ntmp\n.*\n");
  CHECK(ShownOf(top.path()).empty());
  CHECK(ShownOf(top.path(), {"./dist/", "tmp/d/e"}) == "dist/a.js|tmp/d/e");
  CHECK(ShownOf(top.path(), {"**/dist", ".env"}) == ".env|dist/a.js|p/q/dist/b.js");
  CHECK(ShownOf(top.path(), {"."}) == ".gitignore|dist/a.js|p/q/dist/b.js|tmp/c|tmp/d/e");
  GitIn(top.path(), {"init", "-q"});
  CHECK(ShownOf(top / "dist") == "a.js");
}

}  // namespace
}  // namespace tidegate::test
