#pragma once

#include <set>
#include <string>
#include <vector>

#include "agreement/example.h"

namespace tidegate::test {

/// Examples of one ecosystem, to be asked about in one call.
using Batch = std::vector<const Example*>;

/// What an entry point said, in the terms that all of them share.
struct Answer {
  struct Objection {
    std::string package;
    std::string rule;
    std::string verdict;
  };
  /// On the whole call, by its exit status or what stands for that. Never "warn".
  std::string verdict;
  std::vector<Objection> objections;
  /// All of it, to show when it is wrong.
  std::string text;
};

/// A command or route that gives a verdict on a release.
struct EntryPoint {
  bool Takes(Step step) const { return step == Step::kLookUp || steps.contains(step); }

  std::string name;
  Input input = Input::kSpec;
  Answer (*ask)(ExampleWorld&, const Batch&) = nullptr;
  /// What it does besides looking a release up.
  std::set<Step> steps;
  /// Whether it takes those steps only for what the home knows nothing of.
  bool looks_once = false;
  /// How many examples one answer has room for.
  std::size_t batch_size = 100;
  bool shows_warnings = true;
  /// Whether the server may give it an earlier answer from memory.
  bool is_cached = false;
};

const std::vector<EntryPoint>& EntryPoints();

}  // namespace tidegate::test
