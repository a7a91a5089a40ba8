#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/json_reader.h"
#include "resolver/pypi/formats/reading.h"

namespace tidegate::pypi {

/// A manifest, the members of its workspace, and the folders that any of them depends on.
class OwnProjects {
 public:
  /// Starts from the folder's pyproject.toml or setuptools' files, with `listed` added.
  static Result<OwnProjects> OfFolder(const formats::Declared& listed,
                                      const formats::Reading& reading);
  /// Starts from a manifest of another kind.
  static Result<OwnProjects> Of(formats::Declared root, const formats::Reading& reading);

  const formats::Declared& root() const { return declared_.front(); }
  /// The root and the members of its workspace.
  std::vector<const formats::Declared*> Workspace() const;
  bool HasOtherFolders() const { return declared_.size() > workspace_size_; }
  /// The project that a dependency means, or null if it is none of these. Only the workspace's are
  /// known by name. A folder that could not be read fails only here: it may never be selected.
  Result<const formats::Declared*> Find(const formats::Dependency& dependency) const;

 private:
  OwnProjects() = default;
  Status Add(formats::Declared declared, bool is_in_workspace);
  Status AddFolder(const std::string& folder, JsonView workspace_root,
                   const formats::Reading& reading);
  Status AddPathDependencies(const formats::Reading& reading);

  std::vector<formats::Declared> declared_;
  std::size_t workspace_size_ = 1;
  std::map<std::string, Result<std::size_t>> by_folder_;
  std::map<std::string, std::size_t> by_name_;
};

/// Fills in what the manifests give for the selection: needs, constraints, members and the like.
Status SelectNeeds(const OwnProjects& own, formats::Reading& reading);

}  // namespace tidegate::pypi
