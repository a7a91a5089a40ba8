#pragma once

// As a rule a project's own files arrive at run time. These are the two cases in which an image
// needs some: a folder that must be copied, and a native addon.

#include <optional>
#include <vector>

#include "core/spool.h"
#include "ecosystems/npm/installation.h"
#include "ecosystems/npm/own_scripts.h"
#include "ecosystems/project.h"

namespace tidegate::npm {

class OwnFiles {
 public:
  /// `has_source` is false if `files` are only the project's manifests, as on a server.
  OwnFiles(ProjectWork& work, const ProjectFiles& files, bool has_source, Spool& spool,
           Installation& installation)
      : work_(work),
        files_(files),
        has_source_(has_source),
        spool_(spool),
        installation_(installation) {}

  /// Puts in place the folders that a link cannot stand in for. Those whose files are not at hand
  /// are linked after all. Either way the report says so.
  Status AddCopies();
  /// Compiles each addon in a microVM, and keeps what Node loads. The report names any that the
  /// image lacks.
  Status BuildAddons(const std::vector<OwnScripts>& folders, const AdmittedSet& admitted,
                     const Target& target);
  /// Whether the image now depends on more than manifests and lockfiles.
  bool HasReadSource() const { return source_.has_value(); }

 private:
  /// What a run would be shown.
  Result<const FileTree*> Source();
  Result<ScriptJob> JobFor(const OwnScripts& folder, const Target& target);
  /// Gives why it was not built; empty if it was.
  Result<std::string> BuildAddon(const OwnScripts& folder, const AdmittedSet& admitted,
                                 const Target& target);

  ProjectWork& work_;
  const ProjectFiles& files_;
  bool has_source_;
  Spool& spool_;
  Installation& installation_;
  std::optional<FileTree> source_;
};

}  // namespace tidegate::npm
