#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ecosystems/pypi/wheels.h"

namespace tidegate::pypi {

/// Whether what the package comes to be depends on its source or its repository.
bool ReadsMoreThanManifests(const OwnBuild& build);

/// Builds those of a project's own packages that need it. One that cannot be built is linked like
/// any other, and the report says what it lacks.
class OwnBuilds {
 public:
  /// `has_source` is false if the location holds only the project's manifests.
  OwnBuilds(Work& work, ProjectLocation location, Selection selection, bool has_source);

  /// Runs the builds that compute requirements, and reads `project` again with those. False if the
  /// report says why it is not known what to install.
  Result<bool> LearnNeeds(PythonProject& project);
  /// Runs the rest, and gives the members their versions. If the report blocks, their tools are
  /// only judged.
  Result<std::vector<BuiltMember>> Finish(PythonProject& project) &&;

 private:
  Status Attempt(const OwnBuild& build);
  Result<std::optional<BuiltMember>> Build(const OwnBuild& build);
  const std::string& GitVersionOf(const OwnBuild& build);

  Work& work_;
  const ProjectLocation location_;
  const Selection selection_;
  const bool has_source_;
  std::optional<FileTree> source_;
  /// These are by folder. A build that was tried and gave nothing has an entry too.
  std::map<std::string, std::optional<BuiltMember>> built_;
  std::map<std::string, std::string> git_versions_;
};

}  // namespace tidegate::pypi
