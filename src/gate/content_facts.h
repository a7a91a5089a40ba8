#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/archive_facts.h"
#include "core/behaviour.h"
#include "core/code_concern.h"
#include "core/package_id.h"

namespace tidegate {

/// An earlier release's archive, opened because a later one holds native code.
struct EarlierArchive {
  enum class Native : std::uint8_t { kNotComparable, kAbsent, kPresent, kUnknown };

  std::string version;
  bool is_compatible = false;
  Native native = Native::kNotComparable;
  /// Why that is unknown; empty if the gate refused the release.
  std::string problem;
};

/// One run of a release's install scripts, of its build from source, or of importing it.
struct ScriptFacts {
  /// "name@version" if they are those of a package inside the archive.
  std::string carried;
  /// An approval is bound to this hash, and to the behaviour that was found.
  std::string integrity;
  Behaviour behaviour;
  /// The end of what it printed.
  std::string output;
  /// Links that it made and that may lead out of the packages' folders.
  std::vector<std::string> dropped_links;
  /// What it was given: other packages as "name@version", and places outside its own to write in.
  std::vector<std::string> dependencies;
  std::vector<std::string> granted_paths;
  std::vector<std::string> served_urls;
  /// Its project chose the base image, or patched what it ran, so it says nothing of other
  /// projects.
  bool is_on_own_base = false;
  /// If it was run twice, the paths at which the two runs differ.
  std::vector<std::string> varying_paths;
  /// Places outside its folder where it left files that are not kept.
  std::vector<std::string> dropped_places;
  bool has_failed = false;
  /// It failed for want of a prebuilt binary, and the package is compiled in another run.
  bool is_compiled_instead = false;
  /// Then there is no package without it, so it cannot be skipped.
  bool is_source_build = false;
  /// Its code was imported, as users will do whether or not scripts are skipped.
  bool is_load = false;
  // The rest is about loads alone.
  /// How it failed to finish, as in "hung for 60 s in index.js"; empty if it finished.
  std::string hang;
  /// The policy's `load_timeout_seconds` at the time.
  std::int64_t timeout_seconds = 0;
  /// Other packages, as "name@version", whose code may have done this instead.
  std::vector<std::string> suspects;
  /// A dependency was absent or a script skipped, so its import may have failed early.
  bool was_lacking = false;
};

/// One thing that was learnt by opening an archive, running its scripts or comparing it with its
/// source. It holds no verdict and depends on no setting, so any policy can judge it later.
struct ContentFacts {
  /// With only what rules read. Nothing if that leaves it empty.
  std::optional<Json> ToJson() const;
  static Result<ContentFacts> FromJson(JsonView json);

  /// The archive's hash.
  std::string archive;
  /// What was done, such as "open". Doing the same again replaces these facts.
  std::string how;

  ArchiveFacts holds;
  /// Why it could not be opened, if the fault is in its own bytes.
  std::string hazard;
  /// Where the registry's record of the release, and its list of needs, differ from the archive.
  std::vector<std::string> misstatements;
  std::vector<std::string> misstated_needs;
  /// Nearest first.
  std::vector<EarlierArchive> earlier;
  std::optional<ScriptFacts> script;
  /// How what runs at install time differs from the repository at `source_ref`.
  std::string source_ref;
  std::vector<std::string> source_differences;
  /// What its code gained over the release before, the gravest first.
  std::vector<CodeConcern> concerns;
  /// The version of the reader, if that comparison was made and need not be tried again.
  std::int64_t compared_by = 0;
  /// The release before, and why it could not be read this time.
  std::string comparison_problem;
};

/// Reads the "name@version" of a package in the ecosystem of `sibling`.
std::optional<Release> ReleaseBeside(const Release& sibling, std::string_view text);

}  // namespace tidegate
