#pragma once

// What the routes of the JSON API do. Bodies and answers are as openapi.json describes them. The
// permission that a route states in JsonRoutes() has been checked before its handler is called.

#include <string_view>
#include <vector>

#include "api/builds/job_process.h"
#include "api/http/message.h"
#include "api/service.h"
#include "core/json_reader.h"
#include "core/json_writer.h"
#include "pipeline/context.h"
#include "store/store.h"

namespace tidegate::api {

Result<Response> VetPackages(Service& service, const Caller& caller, JsonView body);
/// The part of that which reads a project, in a job's process.
Result<Json> VetInJobProcess(const JobContext& job, JsonView input);
Result<Response> SendRegistries(Service& service, const Request& request);

Result<Response> Install(Service& service, const Caller& caller, JsonView body);
Result<Response> StartBuild(Service& service, const Caller& caller, JsonView body);
/// Builds an evicted image again, and waits a while for that. Nothing if it is then whole.
Result<std::optional<Response>> BringBack(Service& service, const Caller& caller,
                                          const Digest& image);
Result<Response> SendBuild(Service& service, const Request& request);
Result<Response> SendBuilds(Service& service, const Request& request);

Result<Response> SendImages(Service& service, const Request& request);
Result<Response> SendImage(Service& service, const Request& request);
/// Checks the blob against its digest, and the image against today's policy, before any byte is
/// sent.
Result<Response> SendBlob(Service& service, const Request& request);

Result<Response> SendGraph(Service& service, const Request& request);
Result<Response> SendSbom(Service& service, const Request& request);
Result<Response> SendDiff(Service& service, const Request& request);

Result<Response> SendPackage(Service& service, const Request& request);
Result<Response> SendHolders(Service& service, const Request& request);

Result<Response> SendReviews(Service& service, const Request& request);
Result<Response> SendDecisions(Service& service, const Request& request);
Result<Response> Approve(Service& service, const Caller& caller, JsonView body);
Result<Response> Reject(Service& service, const Caller& caller, JsonView body);
Result<Response> RevokeDecisions(Service& service, const Caller& caller, JsonView body);
Result<Response> Skip(Service& service, const Caller& caller, JsonView body);
Result<Response> PinUrl(Service& service, const Caller& caller, JsonView body);
Result<Response> SetAdvisoriesAside(Service& service, const Caller& caller, JsonView body);

Result<Response> SendLog(Service& service, const Request& request);

/// {image, tags, built_at, observed}.
Json SummaryOf(const ImageRecord& record);

/// By tag, digest or its prefix. Code::kNotFound if there is none.
Result<ImageRecord> FindImage(const Store& store, std::string_view reference);

/// An array, with who asked for each.
Result<Json> WaitingJson(const Store& store, const std::vector<WaitingReview>& waiting);

/// The ledger's, ended ones too, then those of the policy's files.
Result<std::vector<Decision>> DecisionsOnRecord(const Context& context);

}  // namespace tidegate::api
