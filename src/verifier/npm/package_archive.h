#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/archive_facts.h"
#include "core/npm/manifest.h"
#include "core/package_id.h"
#include "core/spool.h"
#include "verifier/archive_index.h"
#include "verifier/file_kind.h"
#include "verifier/verified_archive.h"

namespace tidegate {
class Inflater;
}

namespace tidegate::npm {

struct PackageFile {
  Content content;
  /// 0644, and whichever execute bits the archive gave.
  std::uint16_t mode = 0644;
  FileKind kind = FileKind::kOther;
};

/// By clean path. No path is both a file and a folder.
using PackageFiles = std::map<std::string, PackageFile>;

using InstallScript = ArchiveFacts::Script;

/// A package as its own package.json and files describe it, whatever a registry or lockfile says.
struct PackageDescription {
  Manifest manifest;
  /// In the order in which they run, with the one that binding.gyp implies.
  std::vector<InstallScript> scripts;
  /// Part of package.json; kept only if there are scripts, whose environment quotes it.
  std::string manifest_json;
};

/// As much of a command's file as is read for its "#!" line.
inline constexpr std::uint64_t kShebangBytes = 2048;

/// The files that npm would unpack from a verified archive.
class PackageArchive {
 public:
  /// Fails with Code::kIntegrity if the archive is another release's, and Code::kUnsafeArchive if
  /// it is malformed, escapes its folder or passes a limit. With no version expected, it may be any
  /// package's.
  static Result<PackageArchive> Inspect(const VerifiedArchive& archive, const Release& expected,
                                        Spool& spool);
  /// The same, for the many archives of a build.
  static Result<PackageArchive> Inspect(const VerifiedArchive& archive, const Release& expected,
                                        Inflater& inflater);

  /// The same files and packages as the archive that gave Index(), whose `facts` tell the rest.
  static Result<PackageArchive> FromIndex(ArchiveIndex index, JsonView notes,
                                          const ArchiveFacts& facts);
  Result<std::optional<Json>> Index() const;

  /// What a patch or a build made of this one. Fails with Code::kUnsafeArchive.
  Result<PackageArchive> With(PackageFiles files) const;

  const PackageFiles& files() const { return files_; }
  /// The package itself under "", and each that it carries under a path such as "node_modules/a",
  /// whether or not it declares them as bundled.
  const std::map<std::string, PackageDescription>& packages() const { return packages_; }
  /// What was left out, as npm leaves it out.
  const std::vector<std::string>& warnings() const { return warnings_; }
  const std::vector<ArchiveFacts::Executable>& executables() const { return executables_; }

 private:
  PackageArchive() = default;
  static Result<PackageArchive> Read(Result<Content> inflated, const Release& expected);
  Status Take(PackageFiles files);

  Content tar_;
  PackageFiles files_;
  std::map<std::string, PackageDescription> packages_;
  /// What counts of the package.json of each of `packages_` that has a sound one.
  std::map<std::string, std::string> manifests_;
  std::vector<std::string> warnings_;
  std::vector<ArchiveFacts::Executable> executables_;
};

}  // namespace tidegate::npm
