#pragma once

#include <string>
#include <vector>

#include "resolver/debian/closure.h"
#include "runtime/debian/packages.h"

namespace tidegate::debian {

/// An extra that the indexes do not list.
struct MissingPackage {
  /// Says so, with what was probably meant.
  Finding Describe(const Admission& admission) const;

  Spec spec;
  /// Those that they list of its name.
  std::vector<std::string> versions;
  /// The likeliest spelling, if there are no versions. May be empty.
  std::string suggestion;
};

struct Choice {
  /// Sorted by name: the closure of all but what is missing.
  std::vector<PackageRecord> records;
  std::vector<MissingPackage> missing;
};

/// The newest packages that the signed indexes give for `selection`.
Result<Choice> ChooseNewest(Catalog& catalog, const Selection& selection, Catalog::Age age);

/// Covers all that decides which packages belong, for the keys of what is remembered.
std::string KeyOf(const Selection& selection);

}  // namespace tidegate::debian
