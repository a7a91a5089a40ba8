#pragma once

#include <string>

#include "core/json_writer.h"
#include "workflow/inspect/inspection.h"

namespace tidegate::cli {

/// The report, with "release" and "source" added. What is unknown is null.
Json InspectionJson(const Inspection& inspection);

/// For an inspection that found its release.
std::string InspectionText(const Inspection& inspection);

}  // namespace tidegate::cli
