#include "resolver/debian/runtime_selection.h"

namespace tidegate::debian {

Selection RuntimeSelection(const std::vector<std::string>& extra_packages) {
  Selection selection{
      .wanted = {"base-files", "bash", "coreutils", "dash", "debianutils", "diffutils", "findutils",
                 "grep", "gzip", "libc-bin", "mawk", "nodejs", "npm", "sed", "tar"},
      // A sandbox has no network to use certificates on, and no compiler for gyp and the headers.
      // npm reaches webpack, and 250 packages with it, only because Debian ships its selector
      // parser inside node-css-loader.
      .left_out = {"ca-certificates", "gyp", "libnode-dev", "webpack"}};
  for (const std::string& name : extra_packages) {
    selection.wanted.push_back(name);
    std::erase(selection.left_out, name);
  }
  return selection;
}

}  // namespace tidegate::debian
