#include "resolver/debian/runtime_selection.h"

namespace tidegate::debian {

Selection RuntimeSelection(const std::vector<std::string>& extra_packages, bool with_python) {
  Selection selection{
      .wanted = {"base-files", "bash", "coreutils", "dash", "debianutils", "diffutils", "findutils",
                 "grep", "gzip", "libc-bin", "mawk", "nodejs", "npm", "sed", "tar"},
      // A sandbox has no network to use certificates on, and no compiler for gyp and the headers.
      // npm reaches webpack, and 250 packages with it, only because Debian ships its selector
      // parser inside node-css-loader.
      .left_out = {"ca-certificates", "gyp", "libnode-dev", "webpack"}};
  if (with_python) selection.wanted.emplace_back("python3");
  for (const std::string& name : extra_packages) {
    selection.wanted.push_back(name);
    std::erase(selection.left_out, name);
  }
  return selection;
}

std::vector<std::string> CompilerPackages() {
  return {"g++", "gcc", "gyp", "libc6-dev", "libnode-dev", "make", "pkgconf", "python3-dev"};
}

}  // namespace tidegate::debian
