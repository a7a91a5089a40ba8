#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "registry-mirror/debian/package_record.h"

namespace tidegate::debian {

/// One term of a Depends or Provides field, such as "libc6 (>= 2.38)". It views the field's text.
struct Relation {
  /// An empty `candidate` stands for a Provides with no version, which meets no constraint.
  bool Accepts(std::string_view candidate) const;

  /// Without a qualifier such as ":any": an image has one architecture.
  std::string_view name;
  /// "<<", "<=", "=", ">=" or ">>"; empty if any version will do.
  std::string_view comparison;
  std::string_view version;
};

/// Terms of which any one will do, the preferred one first. Never empty.
using Alternatives = std::vector<Relation>;

std::vector<Alternatives> ParseRelations(std::string_view field);

/// Looks packages up by what they are called or provide. The records must outlive it.
class PackageIndex {
 public:
  explicit PackageIndex(const std::vector<PackageRecord>& records);

  /// The packages that meet `wanted`, best first: those of that name before its providers, then by
  /// name, then the highest version, then the main suite.
  std::vector<const PackageRecord*> Matching(const Relation& wanted) const;
  /// The best for the first of them that any package meets; null if none does.
  const PackageRecord* Meeting(const Alternatives& alternatives) const;
  /// Of the real packages, in no order.
  std::vector<std::string_view> Names() const;

 private:
  struct Offer {
    const PackageRecord* record;
    std::string_view version;
  };

  std::unordered_multimap<std::string_view, Offer> offers_;
};

}  // namespace tidegate::debian
