#pragma once

#include "core/content.h"
#include "core/spool.h"
#include "resolver/package_manager.h"
#include "resolver/pypi/resolve/resolve.h"
#include "workflow/pypi/catalog.h"
#include "workflow/toolchain.h"

namespace tidegate::pypi {

/// A wheel that a microVM made of a source archive.
struct BuiltWheel {
  Content content;
  /// Changes whenever the content does.
  Digest digest;
};

/// What one command's work on Python packages shares. The catalog, `needs` and `spool` serve any
/// thread; the rest belongs to the command's own.
struct Work {
  Work(Context& its_context, Toolchain& its_toolchain, Target its_target, Report& its_report)
      : context(its_context),
        toolchain(its_toolchain),
        report(its_report),
        target(std::move(its_target)),
        catalog(context, target),
        spool(context.store.staging()) {}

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
  bool may_build = true;
  /// By file name. Nothing if the report says why it failed.
  std::map<std::string, std::optional<BuiltWheel>> built;
  /// The source archives whose builds are under way, outermost first.
  std::vector<std::string> building;
};

}  // namespace tidegate::pypi
