#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/timestamp.h"
#include "gate/report.h"
#include "sandbox/task.h"
#include "workflow/run/contract.h"
#include "workflow/run/exports.h"
#include "workflow/run/workspace.h"

namespace tidegate {

/// What is known of a run. Each part is set when the run gets that far.
struct RunRecord {
  Timestamp started_at = Now();
  std::optional<RunContract> contract;
  std::optional<Digest> image;
  /// The host folder seen at /app; empty for none.
  Path input;
  std::map<std::string, Hidden> hidden;
  std::optional<Accelerator> accelerator;
  std::vector<std::string> variable_names;
  /// Hashing the image and judging its packages.
  std::optional<std::int64_t> image_check_ms;
  std::optional<std::int64_t> sandbox_ms;
  std::optional<TaskOutcome> outcome;

  std::optional<WorkspaceRecord> workspace;
  std::vector<ExportedFile> exported;
  std::optional<ExportedFile> patch;
  std::vector<Withheld> withheld;
};

/// Fails now if WriteResultFile() plainly would, before a long run is wasted.
Status CheckResultFile(const Path& path);
/// Writes a file that the user names for a result, which may be a stream such as /dev/stdout.
/// Replaces a file whole, and a link itself rather than its target.
Status WriteResultFile(const Path& path, std::string_view content);

/// Writes the request's evidence file, if it names one. With no `report`, the run is not over, and
/// what is written is true if tidegate is killed.
Status WriteEvidence(const RunRequest& request, const RunRecord& record, const Report* report);

}  // namespace tidegate
