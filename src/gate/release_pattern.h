#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/npm/traits.h"
#include "core/package_id.h"

namespace tidegate {

/// Whether a name matches a pattern in which "*" stands for any text. A bare "@scope" means all of
/// that scope. Letter case is ignored.
bool NameMatches(std::string_view pattern, const PackageId& package);

/// Whether some valid name of the ecosystem matches such a pattern.
bool CouldMatchAName(Ecosystem ecosystem, std::string_view pattern);

/// An entry of a list: "npm:left-pad", "npm:@corp/*", "npm:rc@1.2.9 || 1.3.9", "pypi:ctx>=0.2" or
/// "deb:xz-utils=5.6.0-1".
class ReleasePattern {
 public:
  /// Refuses a name or a range that nothing could match.
  static Result<ReleasePattern> Parse(std::string_view text);

  /// A release with an empty version is covered only if every version is.
  bool Covers(const Release& release) const;
  /// Whether it is about this package, in whichever versions.
  bool Names(const PackageId& package) const;
  bool CoversEveryVersion() const { return !includes_version_; }
  /// Nothing if the name has a wildcard.
  std::optional<PackageId> OnlyPackage() const;
  Ecosystem ecosystem() const { return ecosystem_; }
  const std::string& ToString() const { return text_; }

 private:
  ReleasePattern() = default;

  std::string text_;
  Ecosystem ecosystem_ = npm::kEcosystem;
  std::string name_;
  std::function<bool(const std::string&)> includes_version_;
};

}  // namespace tidegate
