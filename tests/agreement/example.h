#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gate/finding.h"

namespace tidegate::test {

class ExampleWorld;

/// What it takes to see that a release trips a rule.
enum class Step : std::uint8_t {
  /// Reading its name, the lists, the advisories, its registry's metadata or its lockfile entry.
  kLookUp,
  kOpenArchive,
  kCompareSource,
  /// Laying out the whole set of packages.
  kInstall,
  kRunScript,
  kLoad,
};

/// How an entry point is told of a release.
enum class Input : std::uint8_t {
  /// A spec or a manifest, from which tidegate chooses.
  kSpec,
  /// An installer's command or download, so that the choice is the installer's.
  kInstaller,
  kLockfile,
  /// What a build made of such a lockfile while every rule was at "allow".
  kImage,
};

/// A harmless release that trips one rule, and no other.
struct Example {
  bool IsNpm() const { return ecosystem == "npm"; }
  /// "a@1.0.0" or "a==1.0.0".
  std::string Requirement() const;
  std::string Spec() const { return ecosystem + ":" + Requirement(); }
  /// The name of a package that it depends on or carries. A finding may be about either.
  std::string Part() const { return name + "-part"; }

  Rule rule = Rule::kIntegrity;
  std::string ecosystem;
  /// Those that start with "kit-" are on the allow list, so no rule about names questions them.
  std::string name;
  std::string version = "1.0.0";
  /// Asked for in place of the exact version.
  std::string range;
  /// Publishes it, with whatever else makes it trip the rule.
  std::function<void(ExampleWorld&, const Example&)> publish;

  Step seen_by = Step::kLookUp;
  /// Whether what that step saw is a fact about the release, which the home keeps. If it is about
  /// one download, one run or one set of packages, only those who take the step are asked.
  bool is_kept = true;
  /// The inputs that can hold what trips the rule.
  std::set<Input> inputs = {Input::kSpec, Input::kInstaller, Input::kLockfile, Input::kImage};
  /// Options without which a build would not see it.
  std::vector<std::string> build_options;
  /// Rules that are held at one setting, since no release can trip this rule without meeting them.
  std::map<Rule, Verdict> held_rules;

  /// Whether its lockfile is bun.lock. Such an example needs `held_rules` that no other has.
  bool is_locked_by_bun = false;

  /// No setting makes tidegate fetch it, so short of "deny" it cannot be checked.
  bool is_out_of_reach = false;
  /// The rule that its findings name, if that is another.
  std::optional<Rule> reported_as;
  /// The same, but only at the settings that block.
  std::optional<Rule> blocks_as;
};

/// At least one for each rule.
const std::vector<Example>& Examples();

}  // namespace tidegate::test
