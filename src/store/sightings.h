#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/package_id.h"
#include "core/result.h"
#include "core/timestamp.h"

namespace tidegate {

class Database;

/// Gives all versions that a registry lists of a package.
using ListedVersions = std::function<std::vector<std::string>()>;

/// What this home has seen of the registries over time, which they do not say themselves.
class Sightings {
 public:
  explicit Sightings(Database& ledger) : ledger_(ledger) {}

  /// Remembers that a name was asked for and did not exist. The first time is kept.
  Status NoteAbsent(const PackageId& package, Timestamp now) const;
  Result<std::optional<Timestamp>> AbsentAt(const PackageId& package) const;

  /// When a release was first seen, which is `now` if it never was.
  Result<Timestamp> FirstSeen(const Release& release, Timestamp now) const;
  /// When a package's releases were first listed. If never, all of `listed` are first seen `now`.
  Result<Timestamp> FirstListed(const PackageId& package, const ListedVersions& listed,
                                Timestamp now) const;

 private:
  Database& ledger_;
};

/// Names, each with a release that its registry says depends on it.
using Dependants = std::vector<std::pair<PackageId, Release>>;

/// Which releases were allowed while they depended on which names. A row is no verdict: whoever
/// reads it judges the release again.
class Vouches {
 public:
  explicit Vouches(Database& ledger) : ledger_(ledger) {}

  Status Add(const Dependants& dependants, Timestamp now) const;
  /// The most recently added first.
  Result<std::vector<Release>> For(const PackageId& package) const;

 private:
  Database& ledger_;
};

}  // namespace tidegate
