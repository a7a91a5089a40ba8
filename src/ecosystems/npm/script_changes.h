#pragma once

#include <map>
#include <string>
#include <vector>

#include "ecosystems/npm/installation.h"
#include "gate/content_facts.h"
#include "gate/policy.h"
#include "runtime/scripts.h"

namespace tidegate::npm {

/// Decides which of the changes that scripts make are kept, and puts those into an installation.
/// The guest is not trusted to report only what it was asked to.
class ScriptChanges {
 public:
  ScriptChanges(const ScriptPolicy& policy, Installation& installation)
      : policy_(policy), installation_(installation) {}

  /// The places to watch for the package at `path`, as ScriptJob::only_paths.
  std::vector<std::string> WatchedFor(const std::string& path, const Release& release) const;

  /// Adds what is dropped to `run`.
  void Apply(const std::string& path, const ScriptOwner& owner, const ScriptResult& result,
             ScriptFacts& run);

 private:
  bool Owns(const ScriptOwner& owner, std::string_view place) const;
  /// For a file or link in a place that packages may share. Returns whether the image has it.
  bool KeepOutside(const std::string& path, const Change& change);

  const ScriptPolicy& policy_;
  Installation& installation_;
  /// The name of the package that left each file and link there.
  std::map<std::string, std::string, std::less<>> left_by_;
};

}  // namespace tidegate::npm
