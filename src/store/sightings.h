#pragma once

#include <optional>

#include "core/package_id.h"
#include "core/result.h"
#include "core/timestamp.h"

namespace tidegate {

class Database;

/// What this home has seen of the registries over time, which they do not say themselves.
class Sightings {
 public:
  explicit Sightings(Database& ledger) : ledger_(ledger) {}

  /// Remembers that a name was asked for and did not exist. The first time is kept.
  Status NoteAbsent(const PackageId& package, Timestamp now) const;
  Result<std::optional<Timestamp>> AbsentAt(const PackageId& package) const;

  /// When a release was first seen, which is `now` if it never was.
  Result<Timestamp> FirstSeen(const Release& release, Timestamp now) const;

 private:
  Database& ledger_;
};

}  // namespace tidegate
