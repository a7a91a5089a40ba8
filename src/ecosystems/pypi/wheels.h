#pragma once

#include "ecosystems/pypi/archive.h"
#include "ecosystems/pypi/work.h"
#include "imagebuild/pypi/venv.h"
#include "verifier/pypi/wheel.h"

namespace tidegate::pypi {

/// What the gate must know of a virtual environment's files.
struct VenvContents {
  struct OfWheel {
    ArchiveFacts holds;
    /// The files that it lost, by the release whose own were installed.
    std::map<std::string, std::vector<std::string>> lost_files;
  };

  /// By name.
  std::map<std::string, OfWheel> wheels;
};

/// Gives the archives whose wheels, fetched or built, are admitted.
std::vector<AdmittedArchive> AdmitWheels(Work& work, const PackageSet& set,
                                         const VenvContents& contents);

/// Builds the packages that come as source. Returns false if the report says why one was not.
bool BuildSources(Work& work, const PackageSet& set);

struct UnpackedSet {
  std::vector<Wheel> wheels;
  /// A virtual environment of them, from the image's root.
  FileTree layer;
  std::vector<PackagePaths> packages;
  VenvContents contents;
};

/// What the build of one of the project's own packages made.
struct BuiltMember {
  /// An editable one, if its backend can make that.
  Wheel wheel;
  /// The files that it added to the source, by their paths from /app.
  std::map<std::string, FileTree> generated;
};

/// Fetches or builds, verifies and lays out packages that the gate allows, with the project's own
/// `members`, some of which may be `built`. Gives nothing, with the reasons in the report, if one
/// fails.
Result<std::optional<UnpackedSet>> UnpackAll(Work& work, const PackageSet& set,
                                             const std::vector<Member>& members = {},
                                             const std::vector<BuiltMember>& built = {});

}  // namespace tidegate::pypi
