#pragma once

// What the JSON API does, apart from HTTP. `body` and the documents are as openapi.json describes
// them. Each checks the caller's permission itself. A request that is not carried out gives an
// error, or a problem document with a status of 400 or more.

#include <string>
#include <string_view>

#include "api/service.h"
#include "core/json_reader.h"

namespace tidegate::api {

struct Document {
  /// As in HTTP. 202 is a build that has not ended.
  int status = 200;
  std::string json;
};

Result<Document> VetPackages(Service& service, const Caller& caller, JsonView body);

Result<Document> Install(Service& service, const Caller& caller, JsonView body);
Result<Document> StartBuild(Service& service, const Caller& caller, JsonView body);
Result<Document> GetBuild(Service& service, const Caller& caller, std::string_view id,
                          std::int64_t wait_seconds);
Result<Document> ListBuilds(Service& service, const Caller& caller);

Result<Document> ListImages(Service& service, const Caller& caller);
Result<Document> GetImage(Service& service, const Caller& caller, std::string_view reference);

Result<Document> ListReviews(Service& service, const Caller& caller);
Result<Document> ListDecisions(Service& service, const Caller& caller);
Result<Document> Approve(Service& service, const Caller& caller, JsonView body);
Result<Document> Reject(Service& service, const Caller& caller, JsonView body);
Result<Document> RevokeDecisions(Service& service, const Caller& caller, JsonView body);
Result<Document> PinUrl(Service& service, const Caller& caller, JsonView body);

}  // namespace tidegate::api
