#include "imagebuild/host_folder.h"

#include <sys/stat.h>

#include "core/text.h"
#include "support/catch.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

TEST_CASE("InputLeavesOutInstalledPackagesAndNeverFollowsLinks") {
  const TempDir host;
  for (const char* path :
       {"secret/key", "in/src/app.js", "in/node_modules/a.js", "in/.git/config",
        "in/src/node_modules/b.js", "in/src/.git", "in/src/any-name/pyvenv.cfg"}) {
    WriteFile(host / path, "content");
  }
  std::filesystem::create_symlink(host / "secret", host / "in/shortcut");
  REQUIRE(mkfifo((host / "in/pipe").c_str(), 0600) == 0);

  Spool spool(host.path());
  const HostFolder copy = Must(ReadHostFolder(host / "in/", spool));
  CHECK(Join(copy.left_out, " ") == "pipe src/any-name");
  const FileTree& tree = copy.files;
  CHECK(tree.children().size() == 2);
  CHECK(tree.Find("src")->children().size() == 1);
  CHECK(Must(tree.Find("src/app.js")->content().ReadAll()) == "content");
  CHECK(tree.Find("shortcut")->kind() == FileTree::Kind::kSymlink);
  CHECK(tree.Find("shortcut/key") == nullptr);
}

}  // namespace
}  // namespace tidegate::test
