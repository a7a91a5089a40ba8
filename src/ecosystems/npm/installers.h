#pragma once

#include <algorithm>
#include <set>

#include "ecosystems/npm/specs.h"
#include "ecosystems/npm/tool_check.h"
#include "ecosystems/project.h"
#include "resolver/package_manager.h"

namespace tidegate::npm {

/// One command of an installer, in a project that may be made up.
struct InstallerRun {
  Context& context;
  const PackageManager& installer;
  Target target;
  ProjectFiles files;
  std::optional<Project> locked;
  std::vector<PackageSpec> added;
  Report& report;

  CheckedTree CheckWhole(Project& project, Report& into) const {
    return CheckAllThatToolInstalls(context, project, target, {}, into);
  }
  void Take(const Report& pins, const std::set<Subject>& dropped) const {
    for (const auto& [subject, row] : pins.rows()) {
      if (dropped.contains(subject)) continue;
      ReportRow& taken = report.Add(subject, row.findings);
      if (taken.via.empty()) taken.via = row.via;
    }
  }
  bool EditsMember(const std::string& path) const {
    return installer.members.empty() ? path.empty()
                                     : std::ranges::count(installer.members, path) > 0;
  }
};

std::set<Subject> ReleasesIn(const LockTree& tree);

/// For an installer whose tree is not npm's. The pins that would stay are checked as a lockfile is,
/// and each range that is left is followed by itself.
Status CheckRanges(InstallerRun& run);

/// Judges what npm, pnpm, yarn or bun would install for `source`, as Plugin::VetInstall().
Status CheckInstaller(ProjectWork& work, const tidegate::PackageSource& source,
                      const std::vector<std::string>& specs, const PackageManager& installer);

}  // namespace tidegate::npm
