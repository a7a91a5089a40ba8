#pragma once

#include <memory>
#include <vector>

#include "ecosystems/plugin.h"

namespace tidegate {

/// A project, or specs that stand for one, as each ecosystem sees it.
struct OpenedProject {
  /// Loads each part, and has it choose the versions that no lockfile pins. A part for which the
  /// gate stops that is left out, and `report` has the reasons.
  static Result<OpenedProject> Open(const Context& home, const PackageSource& source,
                                    const Scope& scope, Report& report,
                                    const std::function<void(ProjectWork&)>& prepare = {});

  /// Null if it has none of that ecosystem.
  ProjectPart* PartOf(Ecosystem ecosystem) const;

  std::unique_ptr<ProjectWork> work;
  std::map<Ecosystem, std::unique_ptr<ProjectPart>> parts;
};

/// A project's file without its credentials: those in its URLs, and the settings that hold them.
Result<std::string> WithoutCredentials(const std::string& path, const std::string& bytes);

/// The same, and with only the parts that tidegate reads, since scripts, comments and other tools'
/// settings hold secrets too. Fails if it cannot be parsed, and so cannot be told into parts.
Result<std::string> PublicText(const std::string& path, const std::string& bytes);

/// The files from which a server would give the same answer, without their secrets.
Result<FileTexts> CollectProjectFiles(ProjectLocation location, const Selection& selection,
                                      bool with_unselected = false);

/// Why the project in a folder holds a package, given by a spec with or without its prefix.
Result<std::vector<Presence>> ExplainPresence(const Context& home, const Path& project,
                                              std::string_view spec, Report& report);

}  // namespace tidegate
