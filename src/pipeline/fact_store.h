#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/once_map.h"
#include "gate/candidate.h"
#include "gate/content_facts.h"
#include "store/store.h"

namespace tidegate {

/// By the hash under which an image or a review lists the archive.
using FactsByHash = std::map<std::string, ArchiveFacts>;

/// What this home has learnt of releases, which the registries do not say. It holds no verdicts.
/// New facts count at once, and reach the ledger together on Save(). Thread-safe.
class FactStore {
 public:
  explicit FactStore(const Store& store) : store_(store) {}

  /// Those about archives of the release that may be the candidate's.
  Result<std::vector<ContentFacts>> About(const Candidate& candidate);
  /// Reads at once what About() would read for each of these.
  Status Prefetch(const std::vector<PackageId>& packages);
  /// `tells_servers` has them drop the answers that they keep.
  Status Add(const Release& release, const ContentFacts& facts, bool tells_servers);
  /// Takes in what other processes have stored about it since it was first asked about.
  Status Reread(const PackageId& package);
  /// Says that `what` was done with the candidate's archive, which may have shown nothing.
  Status Mark(const Candidate& candidate, std::string_view what);
  bool IsMarked(const Candidate& candidate, std::string_view what);

  /// Leaves out the archives that were never opened.
  Result<FactsByHash> OfArchives(const std::vector<std::string>& hashes) const;
  void AddArchive(const std::string& hash, const ArchiveFacts& facts);

  /// The releases whose registry says that they depend on a name, the latest seen first.
  Result<std::vector<Candidate>> DependantsOf(const PackageId& package) const;
  Status AddDependants(const std::vector<std::pair<PackageId, const Candidate*>>& dependants,
                       Timestamp now) const;

  /// When the name was asked for and did not exist; zero for never.
  Result<Timestamp> AbsentAt(const PackageId& package);

  /// As Database::ReadTogether(), for a loop over many packages.
  void ReadTogether(const std::function<void()>& body) const;
  Status Save();

 private:
  using Texts = std::map<std::string, std::string>;

  /// All that is stored about a package's releases, read once.
  Result<std::shared_ptr<const Texts>> RowsOf(const PackageId& package);

  const Store& store_;
  SharedMap<PackageId, Timestamp> absences_;

  mutable std::mutex mutex_;
  std::map<PackageId, std::shared_ptr<const Texts>> rows_;
  Texts new_rows_;
  Texts new_archives_;
  bool tells_servers_ = false;
};

}  // namespace tidegate
