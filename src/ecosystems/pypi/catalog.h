#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/once_map.h"
#include "ecosystems/mirror.h"
#include "ecosystems/pypi/file_choice.h"
#include "pipeline/context.h"
#include "registry-mirror/pypi/index.h"
#include "verifier/verified_archive.h"

namespace tidegate {
class Toolchain;
}

namespace tidegate::pypi {

IndexClient IndexClientOf(Context& context);

/// Whether DescribeFile() asks the index for a licence, which costs one request a release.
bool NeedsLicenses(const Policy& policy);

/// What the gate is told of one file. `fingerprint` is that of `release`, one of `listing`.
Result<Candidate> DescribeFile(Context& context, const ClearedName& name,
                               const std::vector<IndexRelease>& listing,
                               const IndexRelease& release, const std::string& fingerprint,
                               const IndexFile& file);

using Releases = std::vector<IndexRelease>;
/// Takes a stale listing if the index does not answer.
Result<Releases> ReadListing(Context& context, const ClearedName& name,
                             std::int64_t max_age_seconds, const Suffices<Releases>& suffices = {});

/// A release, and the file of it that the target would install.
struct IndexedRelease {
  const Release& release() const { return candidate.release; }

  Candidate candidate;
  /// Both point into the catalog.
  const IndexRelease* listed = nullptr;
  const IndexFile* file = nullptr;
  /// The lockfile's, then the index's, or else that of its first use. Empty only if the gate
  /// objects to a file that nothing pins, which is then not fetched.
  std::vector<Pin> pins;
};

/// A package from a repository or a URL, as if an index listed that one release of it.
struct SoleRelease {
  /// Points into this.
  IndexedRelease Indexed() const;

  Candidate candidate;
  Result<Releases> listing;
};

/// What the approved indexes list, asked once a command. Thread-safe.

class Catalog {
 public:
  /// `toolchain`, if there is one, has the hashes in tidegate.lock.
  Catalog(Context& context, const Target& target, const Toolchain* toolchain = nullptr);

  /// Has these packages, or all, listed by the index as it is now. Call before anything else.
  void Refresh(std::set<PackageId> packages, bool all);
  /// The same for all but these, whose cached listings will do.
  void RefreshAllBut(std::set<PackageId> packages);

  /// No index is asked about that name from now on. Not thread-safe.
  void Substitute(SoleRelease release);
  /// Null if there is none.
  const SoleRelease* SubstituteFor(const PackageId& package) const;

  /// Newest first. Code::kNotFound if there is no such package.
  const Result<std::vector<IndexRelease>>& List(const PackageId& package);
  /// `lock` is null for a release that nothing pins yet.
  Result<IndexedRelease> LookUp(const PackageId& package, const Version& version,
                                const LockedPackage* lock);
  /// For one that has no pins, as it waited for a dependant. It must then be admitted again.
  Status PinOnceAdmitted(const AdmittedRelease& admitted, IndexedRelease& release);
  /// What the index serves beside a file that `has_metadata`.
  Result<CoreMetadata> MetadataOf(const IndexedRelease& release) const;

  /// Fails for a name that a list denies, which is then never sent.
  Result<ClearedName> Cleared(const PackageId& package) const;
  const FileChooser& files() const { return files_; }

 private:
  const Result<std::vector<IndexRelease>>& List(const PackageId& package,
                                                std::int64_t max_age_seconds);
  Result<IndexedRelease> LookUpIn(const Result<std::vector<IndexRelease>>& listing,
                                  const PackageId& package, const Version& version,
                                  const LockedPackage* lock);
  Result<std::vector<Pin>> PinsOfFirstUse(const Candidate& candidate, const IndexFile& file);

  Context& context_;
  const Toolchain* toolchain_;
  const IndexClient client_;
  const FileChooser files_;
  std::map<PackageId, SoleRelease> substitutes_;
  std::set<PackageId> refreshed_;
  std::set<PackageId> spared_;
  bool refreshes_all_ = false;
  mutable OnceMap<PackageId, Result<ClearedName>> names_;
  OnceMap<std::pair<PackageId, std::int64_t>, Result<std::vector<IndexRelease>>> listings_;
};

}  // namespace tidegate::pypi
