#include "imagebuild/npm/bin_links.h"

#include <algorithm>
#include <set>

#include "core/npm/collation.h"
#include "core/npm/install_path.h"
#include "core/tree_path.h"

namespace tidegate::npm {
namespace {

/// The kernel would take a carriage return for part of the interpreter's name.
Result<Content> WithUnixShebang(const Content& script) {
  constexpr std::uint64_t kInspectedBytes = 2048;
  const std::string start =
      TRY(script.Slice(0, std::min(script.size(), kInspectedBytes)).ReadAll());
  const std::size_t line_end = start.find('\n');
  if (!start.starts_with("#!") || line_end == std::string::npos || line_end < 4 ||
      start[line_end - 1] != '\r') {
    return script;
  }
  std::string text = TRY(script.ReadAll());
  text.erase(line_end - 1, 1);
  return Content(std::move(text));
}

Status LinkBin(const std::string& link, const std::string& target, bool target_arrives_later,
               FileTree& project) {
  const FileTree* file = project.Find(target);
  if ((file == nullptr && !target_arrives_later) || project.Find(link) != nullptr) return Ok{};
  if (file != nullptr && file->is_file()) {
    project.Put(target, FileTree::File(TRY(WithUnixShebang(file->content())), 0755));
  }
  project.Put(link, FileTree::Symlink(RelativePath(ParentOf(link), target)));
  return Ok{};
}

}  // namespace

Status LinkBins(const NodeModules::Packages& packages, FileTree& project) {
  // The first to claim a name gets it: npm takes packages in this order, and links last.
  std::vector<std::string_view> order;
  for (const auto& [path, package] : packages) {
    if (!package.description.manifest.bins.empty()) order.push_back(path);
  }
  std::ranges::sort(order, EnglishOrder());
  std::ranges::stable_partition(
      order, [&](auto path) { return !packages.find(path)->second.link_target; });

  std::set<std::string> claimed;
  for (const std::string_view path : order) {
    const NodeModules::Package& package = packages.find(path)->second;
    const std::string bin_folder = PathInNodeModules(InstallPath::Parse(path)->owner, ".bin");
    for (const auto& [name, file] : package.description.manifest.bins) {
      const std::string link = JoinPath(bin_folder, name);
      if (!claimed.insert(link).second) continue;
      TRY(LinkBin(link, JoinPath(path, file), package.link_target.has_value(), project));
    }
  }
  return Ok{};
}

}  // namespace tidegate::npm
