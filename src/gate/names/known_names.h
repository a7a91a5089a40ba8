#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/package_id.h"

namespace tidegate {

struct Lookalike {
  /// May be of the other ecosystem.
  PackageId intended;
  /// Completes "it imitates X: ...". Holds no text from the name.
  std::string reason;
};

/// The names that are familiar on npm and PyPI, and what imitates them; see docs/names.md. Tables
/// are made on first use. Any number of threads may share one object.
class KnownNames {
 public:
  /// Names beyond the built-in popular lists. All count as familiar and as targets.
  struct Extra {
    /// Valid names, most downloaded first. PyPI names may be in any spelling.
    std::vector<std::string> popular_npm;
    std::vector<std::string> popular_pypi;
    std::vector<PackageId> allowlisted;
  };

  explicit KnownNames(Extra extra = {});

  /// Makes the tables that a large npm project is sure to need.
  void Prepare() const;

  /// False for every Debian package.
  bool IsFamiliar(const PackageId& package) const;

  /// `name` is raw text, and may be invalid or not ASCII. Gives nothing for a familiar name, or for
  /// a valid one under the npm scope of a familiar name.
  std::optional<Lookalike> FindLookalike(Ecosystem ecosystem, std::string_view name) const;

 private:
  class Catalogue;

  const Catalogue& CatalogueOf(Ecosystem ecosystem) const;

  std::shared_ptr<const Catalogue> npm_;
  std::shared_ptr<const Catalogue> pypi_;
};

}  // namespace tidegate
