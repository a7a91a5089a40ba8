#include "workflow/npm/run_input.h"

#include "core/tree_path.h"
#include "resolver/npm/lockfiles/project.h"

namespace tidegate::npm {

Result<std::string> PrepareRunInput(const ProjectFiles& files, FileTree& copy) {
  const Project project = TRY(Project::Load(files, ""));
  for (const auto& [path, entry] : project.tree.entries) {
    if (entry.kind != LockEntry::Kind::kProject || path.empty()) continue;
    for (const auto& [name, target] : entry.manifest.bins) {
      const FileTree* file = copy.Find(JoinPath(path, target));
      if (!file || !file->is_file()) continue;
      copy.Put(JoinPath(path, target), FileTree::File(file->content(), 0755));
    }
  }
  return project.tree.Fingerprint().ToString();
}

}  // namespace tidegate::npm
