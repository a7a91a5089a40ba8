#pragma once

#include "api/builds/job_process.h"
#include "api/builds/job_table.h"
#include "api/service.h"

namespace tidegate::api {

JobOutcome FailedOutcome(Error error);

/// Carries out a job's request. It records no image, tag or verdict once the lease is another's.
/// Fails only if the ledger could not be reached, which says nothing about the request.
Result<JobOutcome> RunBuildJob(Service& service, const Lease& lease, Progress& progress);
/// The part of that which runs in the job's process.
Result<Json> BuildInJobProcess(const JobContext& job, JsonView input);

}  // namespace tidegate::api
