#include "imagebuild/base/real_path.h"

#include <vector>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {

Result<std::string> RealPath(const FileTree& root, std::string_view path) {
  // Names are counted rather than links, which also bounds the work that one path can cause.
  constexpr std::size_t kMostNames = 4 * limits::kPathDepth;
  std::vector<std::string> ahead;
  std::size_t names = 0;
  std::string place;
  // From the root down to `place`; null below what exists.
  std::vector<const FileTree*> nodes = {&root};
  const auto follow = [&](std::string_view text) {
    if (text.starts_with('/')) {
      place.clear();
      nodes.resize(1);
    }
    const std::vector<std::string_view> words = Words(text, "/");
    ahead.insert(ahead.end(), words.rbegin(), words.rend());
    names += words.size();
  };

  for (follow(path); !ahead.empty();) {
    if (names > kMostNames)
      return Error(Code::kUnsafeArchive, "the links on '{:.200}' lead in a circle", path);
    const std::string name = std::move(ahead.back());
    ahead.pop_back();
    if (name == "." || (name == ".." && place.empty())) continue;
    const FileTree* node = nodes.back() != nullptr ? nodes.back()->Find(name) : nullptr;
    if (name == "..") {
      place.resize(ParentOf(place).size());
      nodes.pop_back();
    } else if (node != nullptr && node->kind() == FileTree::Kind::kSymlink) {
      follow(TRY(node->content().ReadAll()));
    } else {
      place = JoinPath(place, name);
      nodes.push_back(node);
    }
  }
  return CleanPath(place).As(Code::kUnsafeArchive);
}

Result<std::string> PlaceFor(const FileTree& root, std::string_view path) {
  const std::string folder = TRY(RealPath(root, ParentOf(path)));
  return CleanPath(JoinPath(folder, BaseName(path))).As(Code::kUnsafeArchive);
}

const FileTree* FindThroughLinks(const FileTree& root, std::string_view path) {
  const Result<std::string> real = RealPath(root, path);
  return real ? root.Find(*real) : nullptr;
}

}  // namespace tidegate
