#pragma once

#include <string>
#include <vector>

#include "runtime/load/installed_code.h"
#include "runtime/toolchain.h"

namespace tidegate {

/// Imports, in watched microVMs, the installed releases that the gate wants loaded and that this
/// home has not loaded yet, and has what they did judged. It changes no file. What cannot be
/// loaded, as without `may_run_code`, gets the finding `not-loaded`.
Status LoadReleases(Context& context, Toolchain& toolchain, const AdmittedSet& admitted,
                    const InstalledCode& code, bool may_run_code, Report& report);

/// Raises `not-loaded`. Unless that blocks, one finding speaks for all if they are many.
void ReportNotLoaded(const Admission& admission, const std::vector<Candidate>& candidates,
                     std::string_view reason, const std::string& next_step, Report& report);

/// For InstalledCode::OpenEarlier(). The name is that of a release which is admitted already.
std::optional<ReadableRelease> ClearEarlier(const Admission& admission, Candidate earlier);

}  // namespace tidegate
