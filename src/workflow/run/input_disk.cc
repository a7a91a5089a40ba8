#include "workflow/run/input_disk.h"

#include "core/tree_path.h"
#include "imagebuild/erofs_writer.h"
#include "resolver/npm/lockfiles/project.h"

namespace tidegate {
namespace {

/// Reads from the copy, so that no link in the input is ever followed on the host.
ProjectFiles FilesIn(const FileTree& copy, const Path& input) {
  const auto read = [&copy](std::string_view path,
                            std::uint64_t max_bytes) -> Result<std::optional<std::string>> {
    const FileTree* file = copy.Find(path);
    if (!file || !file->is_file() || file->content().size() > max_bytes) return std::nullopt;
    return TRY(file->content().ReadAll());
  };
  const auto list_folders = [&copy](std::string_view path) {
    std::vector<std::string> names;
    const FileTree* folder = copy.Find(path);
    if (!folder) return names;
    for (const auto& [name, child] : folder->children()) {
      if (child.is_directory()) names.push_back(name);
    }
    return names;
  };
  return {input, read, list_folders};
}

/// As npm does when it links them.
void MakeMembersCommandsExecutable(const npm::LockTree& tree, FileTree& copy) {
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind != npm::LockEntry::Kind::kProject || path.empty()) continue;
    for (const auto& [name, target] : entry.manifest.bins) {
      const FileTree* file = copy.Find(JoinPath(path, target));
      if (!file || !file->is_file()) continue;
      copy.Put(JoinPath(path, target), FileTree::File(file->content(), 0755));
    }
  }
}

}  // namespace

Result<InputFolder> ReadInput(Context& context, const Path& input,
                              const std::vector<std::string>& includes, const Image& image,
                              Spool& spool) {
  InputFolder copy =
      TRY(InputFolder::Read(input, includes, context.store.home(), spool, context.progress));
  const Result<npm::Project> project = npm::Project::Load(FilesIn(copy.files, input), "");
  if (project) MakeMembersCommandsExecutable(project->tree, copy.files);
  if (project ? project->tree.Fingerprint().ToString() != image.contents.lock_fingerprint
              : !project.FailedWith(Code::kNotFound)) {
    context.progress.Note(
        fmt::format("Warning: the lockfile in {0} is not the one that this image was built from; "
                    "`tidegate build {0}` makes its image",
                    input.string()));
  }
  return copy;
}

Result<UniqueFd> MakeInputDisk(const Store& store, FileTree files) {
  FileTree layer;
  layer.Put("app", std::move(files));
  return WriteScratchErofs(layer, kSandboxUid, store.staging());
}

}  // namespace tidegate
