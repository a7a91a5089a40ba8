#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "workflow/build.h"
#include "workflow/review.h"

namespace tidegate {

struct BaselineRequest {
  /// What is checked. Its options matter, since a script that is skipped raises nothing.
  BuildRequest build;
  Ruling ruling;
  /// If not empty, only findings of these rules are approved.
  std::vector<Rule> rules;
};

struct Baseline {
  std::vector<Decision> approved;
  /// The last check, which has whatever still stands in the way.
  Report remaining;
};

/// Approves what an existing project raises for review. Some of that shows only once the rest is
/// approved, such as what a package's script does, so it vets and then builds until nothing new
/// waits. `confirm` is shown each lot first, and ends the baseline by giving false.
///
/// Never approved: a name that appeared after it was asked for, and whatever is denied, could not
/// be checked or is brought in by a denied package.
Result<Baseline> MakeBaseline(const std::function<Result<std::unique_ptr<Context>>()>& open_home,
                              const BaselineRequest& request,
                              const std::function<bool(const Report& covered)>& confirm);

}  // namespace tidegate
