#pragma once

#include <map>
#include <string>

#include "workflow/open_project.h"

namespace tidegate::api {

/// The files that loading a project reads, by path within it. Source code that is only looked for
/// is empty, and the rest is as PublicText() leaves it. Faults but for a manifest's syntax are for
/// the server to report. `with_unselected` adds the files that only `vet` reads.
Result<std::map<std::string, std::string>> CollectProjectFiles(ProjectLocation location,
                                                               const Selection& selection,
                                                               bool with_unselected = false);

}  // namespace tidegate::api
