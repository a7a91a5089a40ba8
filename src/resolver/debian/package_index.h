#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "registry-mirror/debian/package_record.h"
#include "resolver/debian/relation.h"

namespace tidegate::debian {

/// Looks packages up by what they are called or provide. The records must outlive it.
class PackageIndex {
 public:
  explicit PackageIndex(const std::vector<PackageRecord>& records);

  /// The packages that meet `wanted`, best first: those of that name before its providers, then by
  /// name, then the highest version, then the main suite.
  std::vector<const PackageRecord*> Matching(const Relation& wanted) const;

 private:
  struct Offer {
    const PackageRecord* record;
    std::string_view version;
  };

  std::unordered_multimap<std::string_view, Offer> offers_;
};

}  // namespace tidegate::debian
