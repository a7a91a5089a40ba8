#include "verifier/unified_diff.h"

#include <random>

#include "core/text.h"
#include "support/catch.h"
#include "support/temp_dir.h"
#include "support/trees.h"

namespace tidegate::test {
namespace {

Result<std::string> WithHunks(std::string_view text, const std::string& hunks) {
  return ApplyHunks(text, TRY(ParseUnifiedDiff("--- a/f\n+++ b/f\n" + hunks)).at(0).hunks);
}

TEST_CASE("WhatGitDiffWritesTurnsOneTextIntoTheOther") {
  const TempDir folder;
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto text = [&] {
    const std::vector<std::string> lines = {"a\n", "b\n", "\n", "-- c\n", "++ d\n", "e\r\n"};
    std::string made;
    for (std::size_t left = random() % 20; left > 0; --left) made += lines[random() % lines.size()];
    return random() % 3 == 0 ? made + "end" : made;
  };
  for (int i = 0; i < 200; ++i) {
    WriteFile(folder / fmt::format("a/{}", i), text());
    WriteFile(folder / fmt::format("b/{}", i), text());
  }
  for (const char* context : {"-U0", "-U1", "-U3"}) {
    const std::vector<FileDiff> diffs = Must(ParseUnifiedDiff(
        RunTool("git", {"diff", "--no-index", "--no-prefix", context, "a", "b"}, folder.path())
            .out));
    CHECK(diffs.size() > 190);
    for (const FileDiff& diff : diffs) {
      INFO(context << " " << diff.to);
      CHECK(Must(ApplyHunks(Slurp(folder / "a" / diff.from), diff.hunks)) ==
            Slurp(folder / "b" / diff.to));
    }
  }
}

TEST_CASE("AHunkMayHaveMovedButItsLinesMustBeThere") {
  const std::string hunk = "@@ -1,3 +1,3 @@\n a\n\n-b\n+B\n";
  CHECK(Must(WithHunks("new\nnew\na \r\n\r\nb\r\n", hunk)) == "new\nnew\na \r\n\r\nB\n");
  CHECK(WithHunks("a\n\nc\n", hunk).error().message() ==
        "the lines that hunk 1 expects at line 1 are not there");
}

TEST_CASE("APatchMeansTheSameAfterAWindowsCheckout") {
  const std::string patch = "\xEF\xBB\xBF--- a/f\r\n+++ b/f\r\n@@ -1 +1 @@\r\n-a\r\n+b\r\n";
  CHECK(Must(ApplyHunks("a\n", Must(ParseUnifiedDiff(patch)).at(0).hunks)) == "b\n");
}

TEST_CASE("HeadersGiveNamesThatGitQuotesOrSpaces") {
  const std::vector<FileDiff> diffs = Must(ParseUnifiedDiff(R"(diff --git a/x b/y b/x b/y
old mode 100644
new mode 100755
diff --git "a/caf\303\251" "b/caf\303\251"
deleted file mode 100644
diff --git a/old name b/new
similarity index 100%
rename from old name
rename to new
)"));
  std::string seen;
  for (const FileDiff& diff : diffs) seen += fmt::format("{}>{};", diff.from, diff.to);
  CHECK(seen == "x b/y>x b/y;café>;old name>new;");
  CHECK(diffs.front().is_executable == true);
}

TEST_CASE("AFaultyPatchIsRefusedWithItsLine") {
  for (const auto& [patch, message] : std::vector<std::pair<std::string, std::string>>{
           {"--- a/../x\n+++ b/../x\n", "line 2: 'a/../x' is not a path inside the package"},
           {"--- /dev/null\n+++ /etc/x\n", "line 2: '/etc/x' is not a path inside the package"},
           {"diff --git a/x b/x\nnew file mode 120000\n",
            "line 2: it makes a link or a special file"},
           {"diff --git a/x b/x\nGIT binary patch\n", "line 2: it has a binary patch"},
           {"--- a/x\n+++ b/x\n@@ -1,2 +1 @@\n-a\n", "line 4: it ends inside a hunk"},
           {"--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n+c\n",
            "line 6: a hunk has more lines than its @@ line says"},
           {"TOKEN=1\n", "it holds no diff"}}) {
    const Result<std::vector<FileDiff>> parsed = ParseUnifiedDiff(patch);
    REQUIRE_FALSE(parsed);
    CHECK(parsed.error().message() == message);
  }
}

}  // namespace
}  // namespace tidegate::test
