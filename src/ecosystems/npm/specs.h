#pragma once

#include "core/npm/spec.h"
#include "pipeline/admission.h"

namespace tidegate::npm {

/// A request for a package from the registry.
struct PackageSpec {
  /// Nothing, with a row in `report`, for an invalid name or another source.
  static std::optional<PackageSpec> Read(const NamedSpec& named, const Admission& admission,
                                         Report& report);
  /// Leaves out those that get such a row.
  static std::vector<PackageSpec> ReadAll(const std::vector<std::string>& texts,
                                          const Admission& admission, Report& report);

  /// With the version if the spec is exact, and otherwise an empty one.
  Release Pinned() const;
  /// As package.json would have it beside `folder_name`: `selector`, behind the alias if it is one.
  std::string WithSelector(std::string_view selector) const;

  /// For an alias, its target.
  PackageId package;
  Spec versions;
  /// What it is installed as.
  std::string folder_name;
};

/// For specs that are to be installed together.
Status CheckNoneIsRepeated(const std::vector<PackageSpec>& specs);

}  // namespace tidegate::npm
