#include "resolver/project_edits.h"

#include <list>

#include "core/atomic_file.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

/// The top of the repository that `folder` lies in, or else `folder`.
Path CheckoutAround(const Path& folder) {
  for (Path top = folder; top.has_relative_path(); top = top.parent_path()) {
    if (Exists(top / ".git")) return top;
  }
  return folder;
}

}  // namespace

Result<Path> FileBehind(const Path& path, bool is_manifest) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (!fs::is_symlink(path, error)) return path;
  Path target = fs::canonical(path, error);
  const Path checkout = CheckoutAround(fs::canonical(path.parent_path() / ".", error));
  const bool is_near = IsWithin(target.string(), checkout.string()) ||
                       (is_manifest && target.extension() == path.extension());
  if (is_near && !Contains(target.string(), "/.git/")) return target;
  return Error(Code::kBadInput, "{} is a link to {}, which is {}", path.string(),
               fs::read_symlink(path, error).string(),
               target.empty() ? "missing" : "outside the project's own files")
      .Hint("replace the link with a file, or run this in the folder that the link leads to");
}

ProjectFiles ProjectEdits::Watch(ProjectFiles files) {
  files_ = files;
  files.read = [read = files.read, texts = as_read_](std::string_view path,
                                                     std::uint64_t max_bytes) {
    Result<std::optional<std::string>> text = read(path, max_bytes);
    if (text && !Contains(path, "/")) texts->try_emplace(std::string(path), *text);
    return text;
  };
  return files;
}

void ProjectEdits::SetManifest(const std::string& name, std::string content) {
  edits_[name] = {std::move(content), true};
}

void ProjectEdits::SetLockfile(const std::string& name, std::string content) {
  edits_[name] = {std::move(content), false};
}

std::vector<Path> ProjectEdits::Paths() const {
  std::vector<Path> paths;
  paths.reserve(edits_.size());
  for (const auto& [name, edit] : edits_) paths.emplace_back(files_.NameOf(name));
  return paths;
}

Status ProjectEdits::Write(std::vector<Path>& written) const {
  std::list<std::pair<AtomicFile, Path>> staged;
  for (const auto& [name, edit] : edits_) {
    Path target = TRY(FileBehind(files_.NameOf(name), edit.is_manifest));
    AtomicFile file = TRY(AtomicFile::Create(target.parent_path() / "."));
    file.CopyModeOf(target);
    TRY(file.Write(edit.content));
    staged.emplace_back(std::move(file), std::move(target));
  }
  for (const auto& [name, text] : *as_read_) {
    if (!edits_.contains(name) || TRY(files_.read(name, limits::kProjectFileBytes)) == text)
      continue;
    return Error(Code::kUnavailable, "{} changed while the project was being resolved",
                 files_.NameOf(name))
        .Hint("nothing was written; run the command again");
  }
  for (const Path& path : Paths()) {
    TRY(staged.front().first.Commit(staged.front().second, Durability::kDurable));
    staged.pop_front();
    written.push_back(path);
  }
  return Ok{};
}

}  // namespace tidegate
