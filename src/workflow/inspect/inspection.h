#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/archive_facts.h"
#include "gate/report.h"
#include "pipeline/context.h"
#include "trustgraph/code_change.h"
#include "workflow/inspect/repository.h"

namespace tidegate {

struct FileDifference {
  std::string path;
  /// Otherwise the repository has it, with other content.
  bool is_only_in_archive = false;
  bool is_install_time = false;
  bool is_executable = false;
};

struct Comparison {
  /// Install-time files first, then native code, then the rest, each by path.
  std::vector<FileDifference> differences;
  std::size_t matching_files = 0;
};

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
  std::optional<ArchiveFacts> archive;
  std::optional<Source> source;
  std::optional<trust::CodeChange> code;
};

/// Judges one release, without its dependencies, by every rule that needs no sandbox, and records
/// the verdict. It is for reviewers, so it opens a release that waits for review; one that is
/// denied is not fetched.
Inspection InspectRelease(Context& home, const InspectRequest& request);

}  // namespace tidegate
