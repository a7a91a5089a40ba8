#include "verifier/git_pack.h"

#include "core/text.h"
#include "support/catch.h"
#include "support/temp_dir.h"
#include "support/trees.h"

namespace tidegate::test {
namespace {

struct PackedCommit {
  /// `script` makes the files, or else sets $tree.
  explicit PackedCommit(const std::string& script) {
    const ProcessOutput made = RunTool("sh", {"-ec", "git init -q .\n" + script + R"(
      git add .
      commit=$(git -c user.name=a -c user.email=a@b.example commit-tree -m a ${tree:-$(git write-tree)})
      echo $commit | git pack-objects -q --revs --stdout > .git/all.pack
      echo $commit)"},
                                       folder.path());
    INFO(made.err);
    REQUIRE(made.status == 0);
    commit = Hash::FromHex(HashAlgorithm::kSha1, Trim(made.out));
    pack = Slurp(folder / ".git/all.pack");
  }

  TempDir folder;
  std::optional<Hash> commit;
  std::string pack;
};

TEST_CASE("APackGivesTheFilesOfItsCommitThroughDeltas") {
  const PackedCommit packed(R"(mkdir sub; seq 30000 > one; (seq 30000; echo more) > sub/two
      (echo first; seq 30000) > three; chmod +x three; ln -s sub/two link; : > empty)");
  CHECK(packed.pack.size() < Slurp(packed.folder / "one").size() / 2);
  std::string seen;
  for (const TarEntry& file : Must(FilesOfCommit(packed.pack, *packed.commit))) {
    seen += fmt::format("{} {:o}{};", file.path, file.mode, file.link_target);
    if (file.link_target.empty())
      CHECK(Must(file.content.ReadAll()) == Slurp(packed.folder / file.path));
  }
  CHECK(seen == "empty 644;link 0sub/two;one 644;sub/two 644;three 755;");
}

TEST_CASE("NoDamageToAPackGivesOtherFiles") {
  const PackedCommit packed("seq 100 > one; seq 101 > two");
  CHECK(
      FilesOfCommit(packed.pack, Hash::Of(HashAlgorithm::kSha1, "")).FailedWith(Code::kIntegrity));
  // The last 20 bytes are a checksum, which proves nothing.
  for (std::size_t at = 0; at + 20 < packed.pack.size(); ++at) {
    CHECK_FALSE(FilesOfCommit(packed.pack.substr(0, at), *packed.commit));
    std::string damaged = packed.pack;
    damaged[at] ^= 4;
    const Result<std::vector<TarEntry>> files = FilesOfCommit(damaged, *packed.commit);
    if (!files) continue;
    REQUIRE(files->size() == 2);
    for (const TarEntry& file : *files)
      CHECK(Must(file.content.ReadAll()) == Slurp(packed.folder / file.path));
  }
}

TEST_CASE("ACommitCannotLeaveItsFolderOrRepeatItselfWithoutEnd") {
  const std::string blob = "blob=$(echo a | git hash-object -w --stdin)\n";
  const PackedCommit escaping(blob + R"(tree=$(printf "100644 blob $blob\t..\n" | git mktree))");
  CHECK(FilesOfCommit(escaping.pack, *escaping.commit).FailedWith(Code::kUnsafeArchive));
  const PackedCommit endless(R"(tree=$(git mktree < /dev/null); for i in $(seq 30); do
      tree=$(printf "40000 tree $tree\ta\n40000 tree $tree\tb\n" | git mktree); done)");
  CHECK_CONTAINS(FilesOfCommit(endless.pack, *endless.commit).error().message(), "250000 files");
}

}  // namespace
}  // namespace tidegate::test
