#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/package_id.h"

namespace tidegate {

struct Lookalike {
  /// May be of another ecosystem.
  PackageId intended;
  /// Completes "it imitates X: ...". Holds no text from the name.
  std::string reason;
  /// It differs by a whole word, as honest plugins do, and not by a slip.
  bool is_faint = false;
};

/// The names that are familiar in each ecosystem, and what imitates them; see
/// docs/reference/names.md. Tables are made on first use. Any number of threads may share one
/// object.
class KnownNames {
 public:
  /// Names beyond the built-in popular lists. All count as familiar and as targets.
  struct Extra {
    /// Valid names, most downloaded first. They may be in any spelling.
    std::map<Ecosystem, std::vector<std::string>> popular;
    std::vector<PackageId> allowlisted;
  };

  explicit KnownNames(Extra extra = {});

  /// Makes the tables that a large project is sure to need.
  void Prepare() const;

  /// False for every system package.
  bool IsFamiliar(const PackageId& package) const;
  /// Whether it is familiar, or on the longer list of names that are much used.
  bool IsEstablished(const PackageId& package) const;
  /// Whether an established name has the same scope, in which only its owner can publish.
  bool HasEstablishedScope(const PackageId& package) const;

  /// `name` is raw text, and may be invalid or not ASCII. Gives nothing for an established name, or
  /// for a valid one under the scope of a familiar name.
  std::optional<Lookalike> FindLookalike(Ecosystem ecosystem, std::string_view name) const;
  /// The same, for a name that is known not to be established.
  std::optional<Lookalike> FindLookalike(const PackageId& stranger) const;

 private:
  class Catalogue;

  /// Only the scope's owner can publish there.
  bool IsInFamiliarScope(const PackageId& package) const;
  std::optional<Lookalike> FindImitated(Ecosystem ecosystem, std::string_view name) const;

  std::map<Ecosystem, std::shared_ptr<const Catalogue>> catalogues_;
};

/// Whether a built-in list has it as much used.
bool IsWellKnown(const PackageId& package);

}  // namespace tidegate
