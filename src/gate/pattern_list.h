#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/package_id.h"

namespace tidegate {

/// Whether a name matches a pattern in which "*" stands for any text. A bare "@scope" means all of
/// that scope. Letter case is ignored.
bool NameMatches(std::string_view pattern, const PackageId& package);

/// Whether some valid name of the ecosystem matches such a pattern.
bool CouldMatchAName(Ecosystem ecosystem, std::string_view pattern);

/// An entry of a list: an ecosystem, a colon, a name that may hold "*", and maybe a range in that
/// ecosystem's own syntax, as in "deb:xz-utils=5.6.0-1".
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
  ReleasePattern(Ecosystem ecosystem, std::string_view text) : text_(text), ecosystem_(ecosystem) {}

  std::string text_;
  Ecosystem ecosystem_;
  std::string name_;
  VersionTest includes_version_;
};

/// A list of patterns that is quick to ask however long it is.
class PatternList {
 public:
  struct Entry {
    ReleasePattern pattern;
    std::string reason;
  };

  /// Reads one pattern a line, with an optional reason after a tab.
  Status AddLines(std::string_view text);
  void Add(Entry entry);

  /// With an empty version, only the entries that cover every version.
  std::vector<const Entry*> Find(const Release& release) const;
  bool Covers(const Release& release) const { return !Find(release).empty(); }
  bool NamesVersions() const;
  bool Mentions(Ecosystem ecosystem) const;
  /// The packages that it names outright, in order.
  std::vector<PackageId> Names() const;

 private:
  /// By package, in lower case; under the empty key, those with wildcards.
  std::unordered_map<std::string, std::vector<Entry>> entries_;
};

}  // namespace tidegate
