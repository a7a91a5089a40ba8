#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "resolver/project_files.h"

namespace tidegate {

/// The file to replace in order to change a project's manifest or lockfile: itself, or what it is
/// a link to. A project is not trusted, so a link must lead to a file in the project's folder or
/// repository. Only that of a manifest, to which the user is adding, may lead further.
Result<Path> FileBehind(const Path& path, bool is_manifest = false);

/// New contents for files at the top of a project, to be written together.
class ProjectEdits {
 public:
  /// Gives the files to plan from, and remembers what each held when it was first read.
  ProjectFiles Watch(ProjectFiles files);

  void SetManifest(const std::string& name, std::string content);
  void SetLockfile(const std::string& name, std::string content);
  std::vector<Path> Paths() const;

  /// Keeps links, owners and permissions. Changes nothing if a file was edited since it was read,
  /// or if the disk is full.
  Status Write(std::vector<Path>& written) const;

 private:
  struct Edit {
    std::string content;
    bool is_manifest = false;
  };
  using Texts = std::map<std::string, std::optional<std::string>, std::less<>>;

  ProjectFiles files_;
  std::shared_ptr<Texts> as_read_ = std::make_shared<Texts>();
  std::map<std::string, Edit> edits_;
};

}  // namespace tidegate
