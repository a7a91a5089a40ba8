#pragma once

#include <map>
#include <vector>

#include "core/package_id.h"
#include "core/result.h"
#include "core/timestamp.h"

namespace tidegate {

class Database;

/// For each name, a release that its registry says depends on it.
using Dependants = std::map<PackageId, Release>;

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
