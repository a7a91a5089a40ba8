#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/dependency_path.h"
#include "resolver/debian/package_index.h"
#include "resolver/debian/spec.h"

namespace tidegate::debian {

/// What the extras bring of the packages that they only recommend.
enum class Recommends : std::uint8_t {
  kNone,
  /// They hold no code, and a program such as ImageMagick cannot draw text without its own.
  kFonts,
  /// As with apt by default.
  kAll,
};

struct Selection {
  std::vector<std::string> wanted;
  /// What `wanted` brings gets none of these.
  std::vector<std::string> left_out;
  /// Chosen after the rest, with all that they depend on.
  std::vector<Spec> extras;
  Recommends recommends = Recommends::kFonts;
};

/// The wanted packages and all that they depend on, sorted by name. Fails with Code::kUnavailable.
///
/// It never backtracks and ignores Conflicts, as a stable release is consistent. An index of just
/// the result gives the same result, which is how a lock file is checked.
Result<std::vector<PackageRecord>> ResolveClosure(const PackageIndex& index,
                                                  const Selection& selection);

/// By name, each of `closure` that the extras lead to, and a shortest way there.
std::map<std::string, DependencyPath> PathsFromExtras(const std::vector<PackageRecord>& closure,
                                                      const Selection& selection);

/// Those of `closure` that only the extras bring, and that may not work until their scripts have
/// run.
Result<std::vector<Release>> NeedingScripts(const std::vector<PackageRecord>& closure,
                                            Selection selection);

inline constexpr std::string_view kRuntimeBase = "debian:13";

/// Which of Debian's interpreters a runtime has. Either may come from elsewhere, and an early
/// tidegate.lock pins no Python, yet still serves a project that needs none.
struct Languages {
  bool node = true;
  bool python = true;
};

/// A shell, the tools that install scripts expect, the `languages`, then `extra_packages`.
Selection RuntimeSelection(const std::vector<std::string>& extra_packages,
                           Languages languages = {});

/// The rest of what Debian calls essential. Any package and its scripts may use these without
/// depending on them, so a runtime with extras has them.
std::vector<std::string> EssentialPackages();

/// `runtime` with these extras, and with the essential packages if there are any.
Selection SelectionWith(std::vector<Spec> extras, Selection runtime = RuntimeSelection({}));

/// The extra packages that turn a runtime into a place to compile addons for Node and Python.
std::vector<std::string> CompilerPackages();

}  // namespace tidegate::debian
