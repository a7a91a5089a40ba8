#include "workflow/run/workspace.h"

#include "core/text.h"
#include "runtime/input/app_tree.h"
#include "support/catch.h"
#include "support/temp_dir.h"
#include "workflow/run/app_files.h"

namespace tidegate::test {
namespace {

Change Written(const std::string& path) {
  return {Change::Kind::kFile, path, false, Content("x")};
}

Change Removed(const std::string& path) {
  return {Change::Kind::kRemoved, path};
}

/// Has a run make `changes`, and returns the paths that it found.
std::string RunOver(const Store& store, const FileTree& input, const std::vector<Change>& changes) {
  Workspace workspace = Must(Workspace::Open(store, "w"));
  Must(workspace.BeginRun(Digest::Of("image"), 0));
  FileTree start = input;
  ApplyChanges(workspace.Changes(), start);
  Must(workspace.Keep(changes, input, start));
  std::vector<std::string> paths;
  WalkTree(start, "", [&](const std::string& path, const FileTree& /*node*/) {
    paths.push_back(path);
    return true;
  });
  return Join(paths, " ");
}

TEST_CASE("AWorkspaceFoldsTheChangesOfItsRuns") {
  const TempDir home;
  const Store store = Must(Store::Open(home.path()));
  const FileTree input = AppWith({{"dir/old", ""}, {"file", ""}});
  RunOver(store, input, {Removed("dir"), Written("m/node_modules/a"), Written("temporary")});
  CHECK(RunOver(store, input,
                {{Change::Kind::kDirectory, "dir"}, Written("dir/new"), Removed("temporary")}) ==
        "file temporary");
  CHECK(RunOver(store, {}, {}) == "dir dir/new");
  CHECK(RunOver(store, AppWith({{"dir/old", ""}, {"temporary", ""}}), {}) ==
        "dir dir/new temporary");
}

TEST_CASE("AChangeBelowAKeptLinkLeavesTheWorkspaceReadable") {
  const TempDir home;
  const Store store = Must(Store::Open(home.path()));
  RunOver(store, {}, {{.kind = Change::Kind::kSymlink, .path = "link", .link_target = "/etc"}});
  RunOver(store, {}, {Written("link/passwd")});
  CHECK(RunOver(store, {}, {}) == "link link/passwd");
}

TEST_CASE("AWorkspaceOfTheFirstFormatIsReadAndOthersAreRefused") {
  using std::string_literals::operator""s;
  const TempDir home;
  const Store store = Must(Store::Open(home.path()));
  const Path folder = home / "workspaces/w";
  const std::string changes =
      "\2\0\0\0\0\0\0\0\1\0\0\0\4\0\0\0fhi\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0"s;
  WriteFile(folder / "record.json", R"({"version": 1, "quota_mib": 5, "images": []})");
  WriteFile(folder / "changes", changes);
  WriteFile(folder / ".tidegate-staged", "left by a kill");
  CHECK(RunOver(store, {}, {}) == "f");
  CHECK(Must(ListDirectory(folder)).size() == 2);
  CHECK(Must(DescribeWorkspace(store, "w")).quota_mib == 5);

  WriteFile(folder / "changes", changes.substr(0, 20));
  CHECK_CONTAINS(MustFail(Workspace::Open(store, "w")).hint(), "workspace rm w");
  WriteFile(folder / "record.json", R"({"version": 2})");
  CHECK_CONTAINS(MustFail(Workspace::Open(store, "w")).message(), "a later tidegate");
  Must(RemoveWorkspace(store, "w"));
  CHECK(Must(WorkspaceNames(store)).empty());
}

}  // namespace
}  // namespace tidegate::test
