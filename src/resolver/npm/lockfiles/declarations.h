#pragma once

#include <map>
#include <string>

#include "resolver/npm/lock_tree.h"
#include "resolver/npm/workspace.h"

namespace tidegate::npm {

/// What a pnpm, yarn or bun project asks for outside its lockfile: in each package.json, and in
/// pnpm-workspace.yaml or .yarnrc.yml.
class Declarations {
 public:
  /// A folder with no package.json declares nothing.
  static Result<Declarations> Load(const ProjectFiles& files, LockFormat format);

  /// The root and its workspace members, by path.
  const std::map<std::string, ProjectFolder>& members() const { return members_; }
  /// Overrides and resolutions, by their selectors as written.
  const std::map<std::string, std::string>& overrides() const { return overrides_; }
  /// The content of the tool's own file, if there is one.
  JsonView settings() const { return settings_ ? settings_->root() : JsonView(); }

  const ProjectFiles& files() const { return files_; }
  /// The package.json in any folder of the project, as that of a package. Nothing if it has none.
  std::optional<Manifest> PackageIn(const std::string& folder) const;

  /// pnpm's `configDependencies`, by name. It installs them before it reads the lockfile.
  std::vector<std::pair<std::string_view, JsonView>> ConfigDependencies() const;

  /// Takes the lockfile's copy of catalogs that the project does not declare, and of overrides if
  /// the lockfile is all there is.
  void FallBackOn(JsonView lock);
  /// `spec` with its catalog looked up.
  std::string Effective(const std::string& name, std::string_view spec) const;
  /// A member's package.json as these tools read it.
  Manifest ManifestOf(const ProjectFolder& member) const;

  /// An empty tree that knows the overrides and the extensions.
  LockTree StartTree() const;
  /// Replaces what the lockfile recorded for a member with what its package.json says, and notes in
  /// `tree` where they differ.
  void Reconcile(const std::string& path, Manifest& recorded, LockTree& tree);
  /// Notes what a folder that is installed as a package needs, and the lockfile has not `recorded`.
  void CompareFolder(const std::string& folder, const Manifest& recorded, LockTree& tree) const;
  bool IsReconciled(const std::string& path) const { return reconciled_.contains(path); }
  /// Notes each override that the lockfile's copy lacks, or has another value for. It has none
  /// whose selector has more than `most_steps`.
  void CompareOverrides(JsonView recorded, std::size_t most_steps, LockTree& tree) const;
  /// Gives the folders in `tree` that are only linked to their commands, and notes the members that
  /// were never reconciled. Withdraws a claim that manifests were rewritten if nothing could have.
  Status Complete(LockTree& tree) const;

 private:
  Declarations(ProjectFiles files, LockFormat format) : files_(std::move(files)), format_(format) {}
  void ReadCatalogs(JsonView holder);
  void ReadOverrides(JsonView table);
  Result<bool> MayHavePnpmfile() const;

  ProjectFiles files_;
  LockFormat format_;
  std::optional<JsonDocument> settings_;
  std::map<std::string, ProjectFolder> members_;
  PathSet reconciled_;
  std::map<std::string, std::string> overrides_;
  /// By catalog, then package.
  std::map<std::pair<std::string, std::string>, std::string> catalogs_;
};

/// pnpm-workspace.yaml or .yarnrc.yml; nothing for another format, or if it is not there.
Result<std::optional<JsonDocument>> LoadToolSettings(const ProjectFiles& files, LockFormat format);

/// The "name" or "name@range" steps of a selector, such as "a>b@1" or "**/@scope/a/b".
std::vector<std::string> SelectorSteps(std::string_view selector);

}  // namespace tidegate::npm
