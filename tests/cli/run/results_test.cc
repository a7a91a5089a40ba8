#include "cli/run/sandbox_world.h"
#include "core/digest.h"

namespace tidegate::test {
namespace {

namespace fs = std::filesystem;

TEST_EACH_ISOLATION(AFailedCommandStillGivesItsExportsPatchAndEvidence) {
  WriteFile(world.project() / "dist/from-input", "input");
  WriteFile(world.project() / "notes.txt", "one\n");
  WriteFile(world.project() / "old/gone.txt", "gone\n");
  const Path out = world.scratch("out");
  const ProcessOutput output = world.Shell(
      {"empty", "--input", ".", "--env", "TOKEN=hush-hush", "--output", out, "--export", "dist/",
       "--export", "/app/missing", "--patch", world.scratch("changes.patch")},
      R"(echo two >> notes.txt; rm -r old; cd dist; printf tool > tool; chmod 6755 tool; mkfifo pipe
         ln -s tool inside; ln -s /etc/passwd absolute; ln -s ../../up relative
         mkdir .git __pycache__; touch .git/config __pycache__/a.pyc; exit 3)");
  CHECK(output.status == 3);
  CHECK_CONTAINS(output.err, "left out dist/absolute");

  std::vector<std::string> paths;
  for (const auto& entry : ListTree(out)) paths.push_back(entry.first);
  CHECK(Join(paths, " ") ==
        "dist dist/__pycache__ dist/__pycache__/a.pyc dist/from-input dist/inside dist/tool");
  const fs::perms special = fs::perms::set_uid | fs::perms::set_gid | fs::perms::owner_exec;
  CHECK((fs::status(out / "dist/tool").permissions() & special) == fs::perms::owner_exec);

  const JsonDocument evidence = world.Evidence();
  CHECK(evidence["result"]["exit_status"].Integer() == 3);
  CHECK(evidence["contract"]["network"].Text() == "none");
  CHECK(evidence["contract"]["variables"].Strings().back() == "TOKEN");
  CHECK_FALSE(Contains(evidence.root().Dump(), "hush"));
  CHECK(evidence["exported"].Items().back()["digest"].Text() == Digest::Of("tool").ToString());
  CHECK(evidence["patch"]["digest"].Text() ==
        Digest::Of(Slurp(world.scratch("changes.patch"))).ToString());

  CHECK(RunTool("git", {"apply", world.scratch("changes.patch")}, world.project()).status == 0);
  CHECK(Slurp(world.project() / "notes.txt") == "one\ntwo\n");
  CHECK(Slurp(world.project() / "dist/inside") == "tool");
  for (const char* path : {"old", "dist/absolute", "dist/.git", "dist/__pycache__"}) {
    CHECK_FALSE(fs::exists(fs::symlink_status(world.project() / path)));
  }
}

TEST_EACH_ISOLATION(RunFailsIfAnExportIsMissingOrTooLarge) {
  const Path out = world.scratch("out");
  const ProcessOutput large =
      world.Shell({"empty", "--output", out, "--export", "a/b", "--max-export", "1"},
                  "mkdir a; head -c 2M /dev/zero > a/b");
  CHECK(large.status == 125);
  CHECK_CONTAINS(large.err, "raise --max-export");
  const ProcessOutput missing =
      world.Shell({"empty", "--output", out, "--export", "etc/passwd"}, "ln -s /etc etc");
  CHECK(missing.status == 125);
  CHECK_CONTAINS(missing.err, "left no /app/etc/passwd");
  CHECK(fs::is_empty(out));
}

TEST_EACH_ISOLATION(AWorkspaceCarriesOnAfterAPackageIsAdded) {
  world.Depend({{"a", "1.0.0", "", {{"index.js", "one "}}}});
  WriteFile(world.project() / "doomed", "");
  WriteFile(world.project() / "edited-on-host", "old ");
  const std::string write = R"(printf 'work ' > kept; rm doomed; touch edited-on-host /tmp/lost
                               echo shadow > node_modules/a/index.js)";
  CHECK(world.Shell({".", "--workspace", "w"}, write).status == 0);

  world.Depend({{"a", "2.0.0", "", {{"index.js", "two "}}}, {"b"}});
  WriteFile(world.project() / "edited-on-host", "new ");
  CHECK(world.Run({"image", "gc"}).status == 0);
  const std::string read = R"(cat kept edited-on-host node_modules/a/index.js
                              ls -d doomed /tmp/lost node_modules/b; head -c 2M /dev/zero > big)";
  const ProcessOutput second = world.Shell({".", "--workspace=w", "--workspace-quota=1"}, read);
  CHECK(second.out == "work new two node_modules/b\n");
  CHECK(second.status == 125);
  CHECK_CONTAINS(second.err, "its quota of 1 MiB");
  CHECK_CONTAINS(second.err, "the workspace's version of 1 input file: doomed\n");
  CHECK(Exists(world.project() / "doomed"));

  const Reply listed = world.Ask({"workspace", "ls"});
  const JsonView workspace = listed.json["workspaces"].Items().at(0);
  CHECK(workspace["size_bytes"].Integer() < 1000);
  REQUIRE(workspace["images"].Items().size() == 2);
  CHECK(workspace["images"].Items()[1]["image"].Text() == world.Evidence()["image"].Text());
  CHECK(world.Run({"workspace", "rm", "w"}).status == 0);
  CHECK(world.Run({"workspace", "rm", "w"}).status == 2);
}

}  // namespace
}  // namespace tidegate::test
