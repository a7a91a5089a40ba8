#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/archive_facts.h"
#include "core/package_id.h"
#include "core/spool.h"
#include "verifier/archive_index.h"
#include "verifier/inflater.h"
#include "verifier/pypi/startup_code.h"
#include "verifier/pypi/wheel_file.h"
#include "verifier/verified_archive.h"
#include "verifier/zip_unpack.h"

namespace tidegate::pypi {

/// A wheel whose every entry was checked.
///
/// The ways in that read it fail with Code::kIntegrity if it is another release's, and with
/// Code::kUnsafeArchive if it is malformed or ambiguous. They are thread-safe, and take their own
/// CoreSlots, so the caller must hold none.
class Wheel {
 public:
  static Result<Wheel> Inspect(const VerifiedFile& file, const Release& expected, Spool& spool);
  /// The same, for the many wheels of a build.
  static Result<Wheel> Inspect(const VerifiedFile& file, const Release& expected,
                               Inflater& inflater);
  /// For a wheel that a microVM built from a verified source archive: as untrusted, but with no
  /// pin.
  static Result<Wheel> InspectBuilt(const Content& zip, const Release& expected, Spool& spool);
  /// The text of METADATA, after the same checks of the zip's structure. Inflates nothing else.
  static Result<std::string> ReadMetadata(const VerifiedFile& file, const Release& expected);

  /// The same as the wheel that gave Index(), whose `facts` tell the rest.
  static Result<Wheel> FromIndex(const Release& release, ArchiveIndex index, JsonView notes,
                                 const ArchiveFacts& facts);
  Result<std::optional<Json>> Index() const;

  /// All its entries, one after another.
  const Content& bytes() const { return bytes_; }
  const Release& release() const { return release_; }
  const std::string& metadata() const { return metadata_; }
  /// The folder's name, such as "numpy-2.3.1.dist-info".
  const std::string& dist_info() const { return dist_info_; }
  /// With .data spread, "#!python" rewritten, and without RECORD and INSTALLER. Sorted.
  const std::vector<WheelFile>& files() const { return files_; }
  const EntryPoints& entry_points() const { return entry_points_; }
  /// What the gate judges, and an approval is bound to: the code of startup_files() by path. Files
  /// for different versions of Python can share one.
  std::map<std::string, std::string> startup_code() const;
  const std::vector<StartupCode>& startup_files() const { return startup_files_; }
  const std::vector<ArchiveFacts::Executable>& executables() const { return executables_; }

 private:
  explicit Wheel(Release release) : release_(std::move(release)) {}
  Status Read(const Content& zip, const Keeper& keep, Spool& spool);

  Release release_;
  Content bytes_;
  std::string metadata_;
  std::string dist_info_;
  std::vector<WheelFile> files_;
  EntryPoints entry_points_;
  std::vector<StartupCode> startup_files_;
  std::vector<ArchiveFacts::Executable> executables_;
};

}  // namespace tidegate::pypi
