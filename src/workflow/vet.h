#pragma once

#include <string>
#include <vector>

#include "resolver/npm/selection.h"
#include "workflow/open_project.h"

namespace tidegate {

struct VetRequest {
  PackageSource source;
  /// Use local lists alone. For a project, cover every platform and group.
  bool names_only = false;
  Omit omit;
  /// Whether a source archive may be built, in a microVM, to learn what it needs.
  bool may_build = true;
};

/// Judges packages as a build would, and records the verdict. It fetches no archive, but for a
/// Python release whose index does not say what it needs.
Report Vet(Context& context, const VetRequest& request);

/// The specs in a file that has one a line; "-" is standard input.
Result<std::vector<std::string>> ReadSpecList(const Path& file);

}  // namespace tidegate
