#pragma once

// What differs between ecosystems in names, versions and registries is one table, with a row for
// each. Code outside an ecosystem's own folders reads the row, and never asks whose it is.

#include <compare>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/result.h"

namespace tidegate {

struct OperatorSettings;
struct Purl;

/// Whether a version lies in some range.
using VersionTest = std::function<bool(std::string_view version)>;

/// Runs one of the machine's programs away from any project, without the variables whose names
/// start with `unset_prefix`. Gives its output, or nothing if it is missing or fails.
using AskProgram = std::string (*)(std::string_view program, std::vector<std::string> arguments,
                                   std::string_view unset_prefix);

// The defaults of a row.

/// Letters, digits, "-", "_" and ".", with a letter or digit at each end.
bool IsPlainName(std::string_view name);
/// Up to 200 letters, digits and "+-.:~".
bool IsPlainVersion(std::string_view version);
constexpr bool IsSameText(std::string_view a, std::string_view b) {
  return a == b;
}
/// Orders numbers joined by dots, of which missing ones are zero. Other text is unordered.
std::partial_ordering CompareDottedNumbers(std::string_view a, std::string_view b);

/// For a `parse_range` that met a range which nothing lies in.
Error EmptyRange(std::string_view remedy);

/// What the rules about names know of an ecosystem. The lists have one row a line, and may be null.
struct NameLore {
  /// Names in their normal spelling, most downloaded first.
  std::string_view (*popular)() = nullptr;
  /// Names that are less popular, but much used. Sorted bytewise.
  std::string_view (*established)() = nullptr;
  /// For messages about the next two lists.
  std::string_view language;
  /// A name that code imports, a tab, and the package that provides it.
  std::string_view (*import_names)() = nullptr;
  /// The modules of the language's standard library.
  std::string_view (*standard_modules)() = nullptr;
  /// Words that only name the ecosystem, so that a name reads the same without them.
  std::string_view language_words;
  /// The one of those that projects put after their names, but leave out of their packages'.
  std::string_view customary_suffix;
  /// Whether a name may be "@scope/name".
  bool has_scopes = false;
  /// Whether a project has so many packages that some name is sure to be unfamiliar.
  bool has_large_trees = false;
  /// Whether honest names often read as gibberish.
  bool has_many_acronyms = false;
  /// Above 1 where honest names lie close together, so that a resemblance proves less.
  double rank_weight = 1;
  /// The published lists that are about this ecosystem without saying so; see name_list.cc.
  std::string_view feed_layouts;
};

/// One row of the table. Only `name` and `title` must be given. Lists of words are separated by
/// spaces.
struct EcosystemTraits {
  /// In lower case. It is the prefix of specs, and the policy's table.
  std::string_view name;
  /// As prose has it.
  std::string_view title;
  /// Ecosystems sort by this and then by name. Image digests depend on that order.
  int rank = 100;

  /// Its packages make up the runtime. A distribution chooses what they are called, so it has no
  /// rules about names, and no registry in the policy.
  bool is_system = false;
  /// Its registries sign releases, with keys that the policy may pin.
  bool signs_releases = false;
  /// A decision's integrity is a fingerprint of all files of a release, not one archive's hash.
  bool approval_covers_all_files = false;
  /// `doctor` fails on a machine that has no registry for it, where for others it only warns.
  bool is_essential = false;

  /// What stands between a name and the one version that is wanted.
  std::string_view exact_sign = "@";
  /// A name with a range, and entries of a policy's lists, without the prefix. For messages.
  std::string_view example_spec = "name@1.0.0";
  std::string_view example_patterns;

  /// Must refuse whatever is unsafe in a URL's path or as a folder's name.
  bool (*is_valid_name)(std::string_view) = IsPlainName;
  /// Null if a name has one spelling. Must keep lower-case words joined by "-" as they are.
  std::string (*normalize_name)(std::string_view) = nullptr;

  bool (*is_valid_version)(std::string_view) = IsPlainVersion;
  /// The normal spelling of one exact version; nothing for a range or other text.
  std::optional<std::string> (*normalize_version)(std::string_view) = [](std::string_view text) {
    return IsPlainVersion(text) ? std::optional<std::string>(text) : std::nullopt;
  };
  bool (*is_same_version)(std::string_view, std::string_view) = IsSameText;
  /// The normal spelling of a bound in an advisory; empty if it is no version. May be null.
  std::string (*normalize_bound)(std::string_view) = nullptr;
  /// Where a version lies from a bound in an advisory. Unordered if either cannot be parsed.
  std::partial_ordering (*compare_versions)(std::string_view version,
                                            std::string_view bound) = CompareDottedNumbers;
  /// Reads the range in an entry of a policy's list; gives an empty function for text that is no
  /// range, and fails for one that nothing lies in. Null if an entry can name only one version.
  Result<VersionTest> (*parse_range)(std::string_view) = nullptr;

  std::string_view purl_type = "generic";
  /// Null unless the specification of package URLs has rules for that type.
  void (*normalize_purl)(Purl&) = nullptr;
  /// As OSV spells it, with any release after a colon. Empty if OSV has no public feed for it.
  std::string_view osv_name;

  /// The key in the policy's table for the registry's URL.
  std::string_view registry_key = "registry";
  /// With `signs_releases`, checks the form of the keys that the policy pins. May be null.
  Status (*check_signing_keys)(const std::vector<std::string>&) = nullptr;
  /// Its package managers. `find_registry` asks the first.
  std::string_view installers;
  /// The folder in the first one's own package from which it lends commands to install scripts.
  std::string_view installer_tools;
  /// The command that runs its packages, as a base image has it.
  std::string_view runtime;
  /// The registry that this machine uses. Null if the policy must name one.
  std::string (*find_registry)(AskProgram) = nullptr;
  /// What the operator has told that package manager. Null if that is not read.
  OperatorSettings (*read_operator_settings)() = nullptr;

  /// The tables of tidegate.lock that are about its packages. Only one row may name each.
  std::string_view borrowed_hashes_table;
  std::string_view build_tools_table;

  NameLore lore;
};

/// A handle to a row, which must live as long as the program.
class Ecosystem {
 public:
  constexpr explicit Ecosystem(const EcosystemTraits& traits) : traits_(&traits) {}

  constexpr const EcosystemTraits& traits() const { return *traits_; }
  /// The normal spelling of a name, which need not be valid.
  std::string NormalizeName(std::string_view name) const {
    return traits_->normalize_name != nullptr ? traits_->normalize_name(name) : std::string(name);
  }

  constexpr bool operator==(const Ecosystem&) const = default;
  constexpr std::strong_ordering operator<=>(const Ecosystem& other) const {
    if (traits_ == other.traits_) return std::strong_ordering::equal;
    return std::tie(traits_->rank, traits_->name) <=>
           std::tie(other.traits_->rank, other.traits_->name);
  }

 private:
  const EcosystemTraits* traits_;
};

/// Adds a row, unless it is there. Call it at start, before any thread or policy exists.
void RegisterEcosystem(Ecosystem ecosystem);
/// Sorted.
const std::vector<Ecosystem>& AllEcosystems();
/// All but the system's.
std::vector<Ecosystem> RegistryEcosystems();
/// Those whose packages a spec or an advisory may name: those, and a system's that has installers.
std::vector<Ecosystem> SpecEcosystems();

constexpr std::string_view NameOf(Ecosystem ecosystem) {
  return ecosystem.traits().name;
}
/// Ignores letter case.
std::optional<Ecosystem> EcosystemNamed(std::string_view name);
/// The one that has this among its `installers`.
std::optional<Ecosystem> EcosystemOfInstaller(std::string_view installer);

/// "a, b or c".
std::string JoinWithOr(const std::vector<std::string>& choices);
/// For messages: each of SpecEcosystems() as "name:", and as "name:" and its example spec.
std::string SpecPrefixes();
std::string ExampleSpecs();

}  // namespace tidegate
