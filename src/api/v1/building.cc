#include <algorithm>

#include "api/builds/jobs.h"
#include "api/builds/order.h"
#include "api/v1/documents.h"
#include "api/v1/images.h"
#include "workflow/recipe.h"

namespace tidegate::api {
namespace {

Result<Document> PlaceOrder(Service& service, const Caller& caller, Order::Kind kind,
                            JsonView body) {
  if (auto refusal = Unless(caller, Permission::kBuild)) return *std::move(refusal);
  Order order = TRY(Order::Read(kind, body));
  if (auto refusal = Unless(caller, Permission::kTag); refusal && !order.tags.empty())
    return *std::move(refusal);
  if (!order.base_image.empty()) {
    const Snapshot snapshot = service.Current();
    const Store& store = snapshot.context->store;
    // By its digest from here on, since a tag may move while the job waits.
    const Digest base = TRY(FindImage(store, order.base_image)).digest;
    if (const Result<Recipe> recipe = Recipe::Load(store, base); !recipe)
      return ProblemDocument(Problem(409, recipe.error().message(), recipe.error().hint()));
    order.base_image = base.ToString();
  }
  const std::optional<std::string> id = TRY(service.jobs().Submit(caller, order.Stored()));
  if (!id) {
    return ProblemDocument(Problem(
        429, caller.name + " has as many builds under way as server.max_queued_builds allows",
        "wait for one to end"));
  }
  return GetBuild(service, caller, *id, order.wait_seconds);
}

}  // namespace

Result<Document> Install(Service& service, const Caller& caller, JsonView body) {
  return PlaceOrder(service, caller, Order::Kind::kInstall, body);
}

Result<Document> StartBuild(Service& service, const Caller& caller, JsonView body) {
  return PlaceOrder(service, caller, Order::Kind::kBuild, body);
}

Result<Document> GetBuild(Service& service, const Caller& caller, std::string_view id,
                          std::int64_t wait_seconds) {
  if (auto refusal = Unless(caller, Permission::kRead)) return *std::move(refusal);
  const std::chrono::seconds patience(
      std::clamp<std::int64_t>(wait_seconds, 0, kLongestWaitSeconds));
  const JobStatus status = TRY(service.jobs().Await(id, patience));
  return Document{status.has_ended ? 200 : 202, status.document.Compact()};
}

Result<Document> ListBuilds(Service& service, const Caller& caller) {
  if (auto refusal = Unless(caller, Permission::kRead)) return *std::move(refusal);
  return Document{200, Json::Object().Add("builds", TRY(service.jobs().List())).Compact()};
}

}  // namespace tidegate::api
