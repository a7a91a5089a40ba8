#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/target.h"
#include "imagebuild/layer_split.h"
#include "verifier/pypi/wheel.h"

namespace tidegate::pypi {

/// Files that `loser` would have installed, had `winner` not held their places.
struct Collision {
  /// "python" at the target's version, for the environment's own files. The same as `loser` if a
  /// wheel reaches one place by two routes.
  Release winner;
  Release loser;
  /// From the image's root, sorted.
  std::vector<std::string> paths;
};

/// The virtual environment /opt/venv. Not thread-safe.
///
/// The order of calls does not matter to the result. Where files differ, the environment's own
/// win, then each package's .dist-info, then linked packages, then wheels in order of name.
class Venv {
 public:
  /// `interpreter` is the path of the runtime's Python.
  explicit Venv(const Target& target, std::string interpreter = "/usr/bin/python3");

  /// Each package may be added once, in one of these three ways.
  Status Install(const Wheel& wheel);
  /// For a wheel that the project's own build made, which ranks as if it were linked.
  Status InstallOwn(const Wheel& wheel);
  /// An editable install of one of the project's own packages. `import_roots` are relative to /app,
  /// and `entry_points` is in the format of entry_points.txt.
  Status Link(std::string_view name, std::string_view version,
              const std::vector<std::string>& import_roots, std::string_view entry_points);

  /// "opt/venv/lib/python3.13/site-packages".
  std::string SitePackages() const;

  struct Finished {
    /// From the image's root.
    FileTree layer;
    std::vector<PackagePaths> packages;
    std::vector<Collision> collisions;
  };
  /// Fails with Code::kUnsafeArchive if wheels together would run code at startup that the
  /// startup_code() of none of them shows.
  Result<Finished> Finish() &&;

 private:
  struct Package {
    Release release;
    bool is_linked = false;
    std::string dist_info;
    std::vector<WheelFile> files;
    std::vector<StartupCode> startup_files;
  };

  Status Add(Package package, const EntryPoints& entry_points);
  Status CheckJointStartupCode() const;

  std::string interpreter_;
  std::string python_version_;
  /// "python3.13".
  std::string python_;
  std::map<PackageId, Package> packages_;
};

}  // namespace tidegate::pypi
