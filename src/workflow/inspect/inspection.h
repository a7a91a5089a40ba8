#pragma once

#include <optional>
#include <string>

#include "gate/report.h"
#include "workflow/inspect/comparison.h"

namespace tidegate {

struct InspectRequest {
  std::string spec;
  bool compares_source = false;
};

/// Each part is missing if the report says why it could not be had.
struct Inspection {
  struct Source {
    Repository repository;
    std::string ref;
    Comparison comparison;
  };

  Report report;
  std::optional<Candidate> candidate;
  std::optional<Survey> survey;
  std::optional<Source> source;
};

/// Judges one release, without its dependencies, by every rule that needs no sandbox, and records
/// the verdict. It is for reviewers, so it opens a release that waits for review; one that is
/// denied is not fetched.
Inspection InspectRelease(Context& context, const InspectRequest& request);

}  // namespace tidegate
