#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/package_id.h"
#include "core/pypi/marker.h"
#include "core/pypi/specifier.h"

namespace tidegate::pypi {

struct NamedParts {
  /// As written; it may be empty or invalid.
  std::string name;
  std::string rest;
};

/// A PEP 508 requirement, such as "pandas[excel]>=2 ; python_version > '3.9'".
struct Requirement {
  /// Cuts where the name must end, without judging either part. Both are trimmed.
  static NamedParts Split(std::string_view text);
  /// Fails with Code::kBadInput. The error never quotes a URL, which may hold a password.
  static Result<Requirement> Parse(std::string_view text);
  /// For a package's metadata: repairs the specifier as SpecifierSet::ParsePublished does.
  static Result<Requirement> ParsePublished(std::string_view text);

  /// In normal form, such as `a[b]>=1,<2 ; os_name == "posix"`. A URL loses its user, password and
  /// query, which may be secret.
  std::string ToString() const;

  PackageId package;
  /// Normalised, sorted and without repeats.
  std::vector<std::string> extras;
  SpecifierSet specifier;
  /// What follows "@", unchecked. A requirement that has one has no specifier.
  std::string url;
  Marker marker;
};

}  // namespace tidegate::pypi
