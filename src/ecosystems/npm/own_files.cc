#include "ecosystems/npm/own_files.h"

#include <algorithm>
#include <set>
#include <string>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "imagebuild/host_folder.h"
#include "resolver/npm/workspace.h"

namespace tidegate::npm {

Result<const FileTree*> OwnFiles::Source() {
  if (!source_) {
    const auto admits = [&](const std::string& path, bool /*is_folder*/) -> Result<bool> {
      std::error_code ignored;
      // Dot files are where tokens are kept.
      return !BaseName(path).starts_with('.') &&
             !std::filesystem::equivalent(work_.folder / path, work_.context.store.home(), ignored);
    };
    source_ = TRY(ReadHostFolder(work_.folder, spool_, admits)).files;
    // The build is about to write it.
    source_->Remove("tidegate.lock");
  }
  return &*source_;
}

Status OwnFiles::AddCopies() {
  std::set<std::string> copied;
  std::set<std::string> linked;
  std::vector<std::string> links;
  // In sorted order, which puts parents first.
  for (const auto& [path, folder] : installation_.copies) {
    if (std::ranges::any_of(links,
                            [&, &inner = path](auto& link) { return IsWithin(inner, link); }))
      continue;
    const std::optional<ProjectFolder> own = TRY(ProjectFolder::Load(files_, folder));
    Manifest manifest = own ? Manifest::FromJson(own->json.root()) : Manifest();
    const FileTree* found = has_source_ ? FindThroughLinks(*TRY(Source()), folder) : nullptr;
    if (found != nullptr && found->is_directory()) {
      installation_.modules.Fill(path, *found, std::move(manifest));
      copied.insert(JoinPath(".", folder));
      continue;
    }
    installation_.modules.Link(path, folder, std::move(manifest));
    std::erase_if(installation_.packages,
                  [&link = path](const auto& package) { return IsWithin(package.first, link); });
    links.push_back(path);
    linked.insert(JoinPath(".", folder));
  }
  std::erase_if(installation_.copies, [&](const auto& copy) {
    return std::ranges::any_of(links, [&](auto& link) { return IsWithin(copy.first, link); });
  });
  if (!copied.empty()) {
    work_.report.Note(fmt::format(
        "The image holds a copy of {}, without dot files, since a link would find other "
        "peers than the package manager's copy. Build again after changing it.",
        FirstFew(copied)));
  }
  if (!linked.empty()) {
    work_.report.Note(fmt::format(
        "Warning: {} is linked, and so finds other peers than the package manager's copy would. A "
        "copy needs its files: build where the source is.",
        FirstFew(linked)));
  }
  return Ok{};
}

}  // namespace tidegate::npm
