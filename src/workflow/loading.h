#pragma once

// Loads releases outside a build, as the dependencies of a project that is then thrown away.

#include <chrono>
#include <functional>
#include <vector>

#include "pipeline/context.h"
#include "workflow/home/home.h"

namespace tidegate {

/// Has releases loaded, so that StandingOfLoad() no longer calls them due. An error says why some
/// still are, such as that the caller cannot wait any longer.
using LoadRunner = std::function<Status(const std::vector<Candidate>&)>;

/// In this process. It waits for any other that is loading the same, and runs no install script.
Status LoadWithoutBuilding(const Context& home, const std::vector<Candidate>& releases);

/// What a runner gives once it has waited as long as it may.
Error StillLoading();

/// For handing releases to another process.
Json LoadRequestFor(const std::vector<Candidate>& releases);
Status LoadAsRequested(const Context& home, JsonView request);

/// The only argument of a process that loads for another. It is no command for users.
inline constexpr std::string_view kLoadProcessFlag = "--load-process";
/// Loads in such a process, which goes on past `deadline`, and after this one has ended.
LoadRunner BackgroundLoader(ContextOptions options, std::chrono::steady_clock::time_point deadline);
int LoadProcessMain();

}  // namespace tidegate
