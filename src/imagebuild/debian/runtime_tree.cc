#include "imagebuild/debian/runtime_tree.h"

#include <array>

#include "core/target.h"
#include "core/tree_path.h"
#include "imagebuild/base/furnish.h"
#include "imagebuild/debian/package_tree.h"
#include "imagebuild/debian/system_modules.h"

namespace tidegate::debian {
namespace {

void AddSystemFiles(FileTree& root) {
  const auto write = [&](std::string_view path, std::string text) {
    root.Put(path, FileTree::File(Content(std::move(text))));
  };
  write("etc/passwd", fmt::format("root:x:0:0:root:/root:/bin/bash\n"
                                  "sandbox:x:{0}:{0}:sandbox:/home/sandbox:/bin/bash\n"
                                  "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n",
                                  kSandboxUid));
  write("etc/group", fmt::format("root:x:0:\nsandbox:x:{}:\nnogroup:x:65534:\n", kSandboxUid));
  write("etc/hosts", "127.0.0.1 localhost\n::1 localhost ip6-localhost ip6-loopback\n");
  write("etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
}

/// The commands that update-alternatives would have linked. The first that is present wins.
void AddAlternatives(FileTree& root) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kAlternatives = {{
      {"awk", "gawk"},
      {"awk", "mawk"},
      {"c++", "g++"},
      {"cc", "gcc"},
      {"which", "which.debianutils"},
  }};
  for (const auto& [command, program] : kAlternatives) {
    const std::string link = JoinPath("usr/bin", command);
    if (root.Find(link) == nullptr && root.Find(JoinPath("usr/bin", program)) != nullptr) {
      root.Put(link, FileTree::Symlink(std::string(program)));
    }
  }
}

}  // namespace

Result<FileTree> LayOutRuntime(const std::vector<DebArchive>& packages) {
  FileTree root = TRY(MergePackages(packages));
  TRY(HideSystemModules(root));
  AddSystemFiles(root);
  AddAlternatives(root);
  AddMountPoints(root);
  return root;
}

}  // namespace tidegate::debian
