#pragma once

#include "core/json_reader.h"
#include "ecosystems/pypi/archive.h"
#include "ecosystems/pypi/work.h"
#include "imagebuild/pypi/venv.h"
#include "verifier/pypi/wheel.h"

namespace tidegate::pypi {

/// What the gate must know of a virtual environment's files. It is kept beside a cached layer, so
/// that the layer is judged anew without its wheels being read.
struct VenvContents {
  struct OfWheel {
    ArchiveFacts holds;
    /// The files that it lost, by the release whose own were installed.
    std::map<std::string, std::vector<std::string>> lost_files;
  };

  /// Fails if it was kept by a tidegate that knew less of each wheel.
  static Result<VenvContents> FromJson(JsonView json);
  Json ToJson() const;

  /// By name.
  std::map<std::string, OfWheel> wheels;
};

/// Gives the archives whose wheels, fetched or built, are admitted.
std::vector<AdmittedArchive> AdmitWheels(Work& work, const PackageSet& set,
                                         const VenvContents& contents);

/// Builds the packages that come as source. Returns false if the report says why one was not.
bool BuildSources(Work& work, const PackageSet& set);

/// Fetches a package's wheel, or takes the one that BuildSources() made. Thread-safe.
Result<OpenedFile> OpenWheel(Work& work, const Package& package);

struct UnpackedSet {
  std::vector<Wheel> wheels;
  /// A virtual environment of them, from the image's root.
  FileTree layer;
  VenvContents contents;
};

/// What the build of one of the project's own packages made.
struct BuiltMember {
  /// An editable one, if its backend can make that.
  Wheel wheel;
  /// The files that it added to the source, by their paths from /app.
  std::map<std::string, FileTree> generated;
  /// Changes whenever either does.
  Digest digest;
};

/// Fetches or builds, verifies and lays out packages that the gate allows, with the project's own
/// `members`, some of which may be `built`. Gives nothing, with the reasons in the report, if one
/// fails.
Result<std::optional<UnpackedSet>> UnpackAll(Work& work, const PackageSet& set,
                                             const std::vector<Member>& members = {},
                                             const std::vector<BuiltMember>& built = {});

}  // namespace tidegate::pypi
