#pragma once

// What reads a caller's project runs in a process of its own, so that a crash or a lack of memory
// fails that job alone. The process is this program again. It gets the job and the server's policy
// on standard input, and writes its progress and then its answer as lines of JSON.

#include <functional>
#include <map>
#include <span>
#include <stop_token>
#include <string>

#include "api/service.h"
#include "core/json_reader.h"
#include "core/json_writer.h"
#include "gate/report.h"

namespace tidegate::api {

/// The first argument of a job's process. It is no command for users.
inline constexpr std::string_view kJobProcessFlag = "--job-process";

struct JobEnd {
  /// The job's answer is its member "answer".
  Result<JsonDocument> message;
  bool has_crashed = false;
};

/// In the server. `kind` names one of the handlers that JobProcessMain() is given. `stop` kills the
/// job.
JobEnd RunJobProcess(Service& service, const std::string& caller, std::string_view kind,
                     const Json& job, Progress& progress, const std::stop_token& stop = {});

/// What a job has to work with, in its process.
struct JobContext {
  /// Its own, so the job may tighten the policy.
  Context& context;
  /// HoldToReviewQuota(), for the job's caller.
  std::function<void(Report&)> hold_to_review_quota;
};

using JobHandlers = std::map<std::string, Result<Json> (*)(const JobContext&, JsonView job)>;

/// In the job's process. `arguments` are those after the flag.
int JobProcessMain(std::span<const std::string> arguments, const JobHandlers& handlers);

}  // namespace tidegate::api
