#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/npm/range.h"
#include "core/package_id.h"

namespace tidegate {

/// Whether a name matches a pattern in which "*" stands for any text. A bare "@scope" means all of
/// that scope. Letter case is ignored.
bool NameMatches(std::string_view pattern, const PackageId& package);

/// An entry of a list: "npm:left-pad", "npm:@corp/*", "npm:rc@1.2.9 || 1.3.9",
/// "deb:xz-utils=5.6.0-1".
class ReleasePattern {
 public:
  static Result<ReleasePattern> Parse(std::string_view text);

  /// Whether it covers every version of the package.
  bool Covers(const PackageId& package) const;
  bool Covers(const Release& release) const;
  const std::string& ToString() const { return text_; }

 private:
  ReleasePattern() = default;
  bool MatchesName(const PackageId& package) const;

  std::string text_;
  Ecosystem ecosystem_ = Ecosystem::kNpm;
  std::string name_;
  /// Empty for all versions.
  std::string versions_;
  std::optional<npm::Range> npm_range_;
};

}  // namespace tidegate
