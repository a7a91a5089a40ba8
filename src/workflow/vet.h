#pragma once

#include "ecosystems/project.h"
#include "resolver/package_manager.h"
#include "workflow/loading.h"

namespace tidegate {

struct VetRequest {
  PackageSource source;
  /// Use local lists alone. For a project, cover every platform and group.
  bool names_only = false;
  Omit omit;
  /// Whether a source archive may be built, in a microVM, to learn what it needs.
  bool may_build = true;
  /// Null to load in this process, however long that takes.
  LoadRunner load;
};

/// Judges packages as a build would, and records the verdict. It reads and loads the code of some,
/// as JudgeWithCode() does. Of the rest, and of scripts, it judges what this home has learnt.
Report Vet(Context& context, const VetRequest& request);

/// The request's, or else one for this process.
LoadRunner LoaderFor(const Context& home, const VetRequest& request);

/// The specs in a file that has one a line; "-" is standard input.
Result<std::vector<std::string>> ReadSpecList(const Path& file);

/// How the same install could be had without the releases that stop it.
struct InstallAdvice {
  /// Allowed releases to take in their place. Empty if the install would be denied even so.
  std::vector<Subject> pins;
  /// A time before all of them were published; zero if unknown.
  Timestamp before = 0;
  /// The command that npx would run for the first spec; empty if unknown.
  std::string command;
};

struct InstallVerdict {
  Report report;
  InstallAdvice advice;
};

/// Judges what a package manager would take for one command, and records the verdict. The source
/// may have both a project and specs to add to it; a manifest stands for a project with no lockfile
/// that this installer reads. No source archive is built to learn what it needs.
InstallVerdict VetInstall(Context& home, const VetRequest& request,
                          const PackageManager& installer);

}  // namespace tidegate
