#pragma once

#include <map>
#include <vector>

#include "ecosystems/npm/registry.h"
#include "pipeline/archive_indexes.h"
#include "resolver/npm/lock_tree.h"
#include "verifier/npm/package_archive.h"

namespace tidegate::npm {

struct OpenedPackage {
  VerifiedArchive bytes;
  PackageArchive archive;
  ArchiveFacts holds;
};

/// The one way to open an npm archive: from the cache or the registry, and held to `pins` and to
/// the registry's hash. `inflater` is for the many archives of a build. Thread-safe; takes a
/// CoreSlot.
Result<OpenedPackage> OpenPackage(Context& context, const ReadableRelease& release,
                                  const ReleaseFacts& listed, std::vector<Pin> pins, Spool& spool,
                                  Inflater* inflater = nullptr);

struct ListedPackage {
  PackageArchive archive;
  ArchiveFacts holds;
};

/// The same, but an archive that a build has opened before stays shut until its files are read.
Result<ListedPackage> ListPackage(Context& context, const ReadableRelease& release,
                                  const ReleaseFacts& listed, const std::vector<Pin>& pins,
                                  ArchiveIndexes& indexes);

/// Compares what it holds with the registry's record, and with the releases before, which it may
/// open.
ContentFacts DescribeContent(Context& context, const ReadableRelease& release,
                             const ReleaseFacts& listed, ArchiveFacts holds);

/// The packages that an archive carries, by path: first what code will require each as, then what
/// it says it is.
std::multimap<std::string, Release> CarriedAmong(
    const std::map<std::string, PackageDescription>& packages);
std::map<std::string, Content> ContentsOf(const PackageArchive& archive);
/// Nothing if the archive has no such file.
Result<std::optional<std::string>> ReadFileIn(const PackageArchive& archive,
                                              const std::string& path);

struct ArchiveToRead {
  ReadableRelease release;
  ReleaseFacts listed;
  std::vector<Pin> pins;
  bool has_shrinkwrap = false;
};

/// What a verified archive itself says about other packages.
struct ArchiveManifests {
  /// The package under "", and each that it carries under its path.
  std::map<std::string, PackageDescription> packages;
  /// What npm installs inside it, by path from there, if a lockfile says that it has a shrinkwrap.
  std::multimap<std::string, LockEntry> shrinkwrap;
  /// About its content.
  std::vector<Finding> findings;
};

/// Each that fails is left empty, and gets a finding in `report`.
std::vector<ArchiveManifests> ReadArchiveManifests(Context& context,
                                                   const std::vector<ArchiveToRead>& archives,
                                                   Report& report);

}  // namespace tidegate::npm
