#include "imagebuild/pypi/venv_tree.h"

#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::pypi {
namespace {

/// bin comes first on PATH, so a file there could pose as any Python. The interpreter also looks
/// beside itself for files that change where it finds its library.
bool IsKeptForInterpreter(std::string_view location) {
  if (!Consume(location, "bin/")) return false;
  std::string_view name = Cut(location, "/").first;
  if (name == "pyvenv.cfg" || name == "pybuilddir.txt" || name.ends_with("._pth")) return true;
  return Consume(name, "python") &&
         name.find_first_not_of("0123456789.tw") == std::string_view::npos;
}

}  // namespace

VenvTree::VenvTree(const Release& interpreter, std::string_view python, const std::string& program)
    : interpreter_(interpreter) {
  PutOwn("pyvenv.cfg", FileTree::File(Content(fmt::format(
                           "home = {}\ninclude-system-site-packages = false\nversion = {}\n",
                           ParentOf(program), interpreter.version))));
  PutOwn("bin/python", FileTree::Symlink(program));
  PutOwn("bin/python3", FileTree::Symlink("python"));
  PutOwn(JoinPath("bin", python), FileTree::Symlink("python"));
  PutOwn("lib64", FileTree::Symlink("lib"));
  PutOwn(SitePackagesOf(python), FileTree());
}

void VenvTree::PutOwn(const std::string& location, FileTree node) {
  root_.Put(location, std::move(node));
  holders_.emplace(location, Holder{&interpreter_, nullptr});
}

const Release* VenvTree::OwnerInTheWay(const std::string& location) const {
  const FileTree* node = &root_;
  for (std::string_view rest = location; !rest.empty();) {
    if (!node->is_directory()) {
      return holders_.at(location.substr(0, location.size() - rest.size() - 1)).owner;
    }
    const auto [name, after] = Cut(rest, "/");
    node = node->Find(name);
    if (node == nullptr) return nullptr;
    rest = after;
  }
  return holders_.lower_bound(location + '/')->second.owner;
}

bool VenvTree::Claim(const Release& owner, const std::string& location, const WheelFile& file) {
  const Release* winner = &interpreter_;
  if (const auto held = holders_.find(location); held != holders_.end()) {
    if (held->second.file != nullptr && held->second.file->sha256 == file.sha256) return true;
    winner = held->second.owner;
  } else if (!IsKeptForInterpreter(location)) {
    winner = OwnerInTheWay(location);
  }
  if (winner != nullptr) {
    lost_[{*winner, owner}].insert(JoinPath(kVenvFolder, location));
    return false;
  }
  root_.Put(location, FileTree::File(file.content, file.is_executable ? 0755 : 0644));
  holders_.emplace(location, Holder{&owner, &file});
  return true;
}

void VenvTree::Rewrite(const std::string& location, Content content) {
  root_.Put(location, FileTree::File(std::move(content)));
}

Venv::Finished VenvTree::Finish() && {
  Venv::Finished finished;
  finished.layer.Put(kVenvFolder, std::move(root_));
  for (const auto& [parties, paths] : lost_) {
    finished.collisions.push_back({parties.first, parties.second, {paths.begin(), paths.end()}});
  }
  return finished;
}

}  // namespace tidegate::pypi
