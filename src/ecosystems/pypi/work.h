#pragma once

#include <map>

#include "core/content.h"
#include "core/dependency_path.h"
#include "core/spool.h"
#include "ecosystems/project.h"
#include "ecosystems/pypi/catalog.h"
#include "resolver/package_manager.h"
#include "resolver/pypi/resolve/resolve.h"
#include "runtime/toolchain.h"

namespace tidegate::pypi {

struct Package {
  IndexedRelease indexed;
  ReleaseNeeds needs = {.is_read = false};
  /// Set by Admit(), unless the report says why not.
  std::optional<AdmittedRelease> admitted;
};

/// What goes into one virtual environment.
using PackageSet = std::map<PackageId, Package>;

/// A requirement, and the releases through which the project comes to have it, from the top.
struct Demand {
  Requirement requirement;
  DependencyPath via;
  /// Whether the project spelled it out, itself or by an extra that it named.
  bool is_direct = false;
};

/// Where following requirements starts, and how it treats those that it meets.
struct Roots {
  std::vector<Requirement> requirements;
  std::vector<Requirement> overrides;
  std::set<PackageId> first_party;
};

/// Every requirement that holds on the target and that `roots` lead to, shortest paths first. It
/// goes on through the packages that `set` has, whether or not their versions fit.
std::vector<Demand> FollowRequirements(const PackageSet& set, const Roots& roots,
                                       const Target& target);

/// A wheel that a microVM made of a source archive.
struct BuiltWheel {
  Content content;
  std::string filename;
};

/// What one command's work on Python packages shares. The catalog, `needs` and `spool` serve any
/// thread; the rest belongs to the command's own.
struct Work {
  Work(ProjectWork& project, Target its_target)
      : context(project.context),
        toolchain(project.toolchain()),
        report(project.report),
        target(std::move(its_target)),
        catalog(context, target, &toolchain),
        spool(context.store.staging()),
        may_build(project.may_run_code) {}

  Context& context;
  Toolchain& toolchain;
  Report& report;
  const Target target;
  Catalog catalog;
  Spool spool;
  /// By file name. Nothing for a source archive that has to be built to tell.
  OnceMap<std::string, Result<std::optional<ReleaseNeeds>>> needs;

  /// Whose choices are followed. Changed only between resolutions.
  PackageManager installer;
  /// Whether a requirement that names a prerelease lets in any of that package.
  bool follows_named_prereleases = false;
  /// The project's own.
  ReleaseLimits limits;
  bool may_build;
  /// By file name. Nothing if the report says why it failed.
  std::map<std::string, std::optional<BuiltWheel>> built;
  /// The source archives whose builds are under way, outermost first.
  std::vector<std::string> building;
};

}  // namespace tidegate::pypi
