#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/json_writer.h"
#include "trustgraph/code_change.h"
#include "trustgraph/graph.h"

namespace tidegate::trust {

/// A name that both sides hold, but not in the same versions or with the same bytes.
struct VersionChange {
  /// Has no version.
  Subject package;
  std::vector<std::string> from;
  std::vector<std::string> to;
};

/// One version with two hashes. No honest registry ever does that to a file.
struct HashChange {
  Subject package;
  std::string from;
  std::string to;
};

/// A script, binary or finding of a package.
struct Trait {
  Subject package;
  std::string text;
  /// Only for a finding.
  Verdict verdict = Verdict::kAllow;
};

struct TraitChanges {
  std::vector<Trait> gained;
  std::vector<Trait> lost;
};

/// The packages that each person can change, by the person's name.
using Holdings = std::map<std::string, std::vector<Subject>>;

struct Diff {
  bool IsEmpty() const;

  Origin from;
  Origin to;
  /// What the gate says of `to`.
  Verdict verdict = Verdict::kAllow;

  /// Of names that only one side holds.
  std::vector<Subject> added;
  std::vector<Subject> removed;
  std::vector<VersionChange> changed;
  std::vector<HashChange> rehashed;

  Holdings people_gained;
  Holdings people_lost;
  /// What a package had in any version on the other side is neither gained nor lost.
  TraitChanges scripts;
  TraitChanges binaries;
  TraitChanges findings;
  /// The most suspicious first. Graphs do not hold it, so Compare() leaves it empty.
  std::vector<CodeChange> code;

  /// New releases whose archives were not read, and which may have gained more than is listed.
  std::vector<Subject> not_examined;
  std::vector<std::string> notes;
};

/// Runtimes are compared only if both sides have one.
Diff Compare(const Graph& from, const Graph& to);

/// The form that docs/reference/formats.md describes, and that the web page reads.
Json ToJson(const Diff& diff);

}  // namespace tidegate::trust
