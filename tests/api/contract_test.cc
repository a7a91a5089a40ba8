#include <algorithm>
#include <set>

#include "api/server/server.h"
#include "api/serving.h"
#include "core/text.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

constexpr const char* kValidator = R"py(
import json, sys
from jsonschema import Draft202012Validator

api, exchanges = json.load(open(sys.argv[1]))
for schema in api["components"]["schemas"].values():
    Draft202012Validator.check_schema(schema)

def validate(content, body):
    if "schema" in content:
        Draft202012Validator({**content["schema"], "components": api["components"]}).validate(body)

for each in exchanges:
    operation = api["paths"][each["pattern"]][each["method"]]
    response = operation["responses"].get(str(each["status"]), api["components"]["responses"]["Problem"])
    kind = each["type"].split(";")[0]
    validate(response["content"][kind], json.loads(each["body"]) if kind.endswith("json") else each["body"])
    if each["sent"] and each["status"] < 300:
        validate(operation["requestBody"]["content"]["application/json"], json.loads(each["sent"]))
)py";

TEST_CASE("EveryJsonRouteIsInTheOpenApiDocumentAndAnswersAsItSays") {
  const Path python = "/usr/bin/python3";
  if (!Needs(Exists("/usr/lib/python3/dist-packages/jsonschema"), "python3-jsonschema")) return;
  ServedWorld world;
  world.EnforceNameRules();
  world.registry().Publish({"qzx-tool"});
  const std::string agent = world.Token("agent");
  const std::string admin = world.Token("admin");
  world.Start();

  const std::vector<api::Route> routes = api::AllRoutes();
  std::set<std::string> tried;
  Json exchanges = Json::Array();
  const auto send = [&](int status, const Call& call) {
    Served served = world.Send(call);
    INFO(call.path << ": " << served.body);
    CHECK(served.status == status);
    const auto route = std::ranges::find_if(routes, [&](auto& each) {
      return each.method == call.method && each.Match(Cut(call.path, "?").first);
    });
    REQUIRE(route != routes.end());
    tried.insert(fmt::format("{} {}", ToLower(call.method), route->pattern));
    exchanges.Push(Json::Object({{"pattern", route->pattern},
                                 {"method", ToLower(call.method)},
                                 {"sent", call.body},
                                 {"status", served.status},
                                 {"type", served.headers["content-type"]},
                                 {"body", served.body}}));
    return served;
  };
  const std::string install = R"({"specs":["npm:qzx-tool"],"wait_seconds":300})";
  const std::string ruling = R"({"reviews":["npm:qzx-tool"],"reason":"read it","expires":"30d"})";
  send(200, {"POST", "/v1/vet", agent, R"({"specs":["npm:qzx-tool","npm:expresss"]})"});
  send(200,
       {"POST", "/v1/vet", agent, R"({"specs":["npm:qzx-tool"],"installer":{"name":"pnpm"}})"});
  send(400,
       {"POST", "/v1/vet", agent, R"({"specs":["npm:qzx-tool"],"installer":{"name":"make"}})"});
  send(200, {"GET", "/v1/registries/npm", agent});
  send(400, {"POST", "/v1/vet", agent, "{"});
  send(401, {"POST", "/v1/install", "", install});
  send(200, {"POST", "/v1/install", agent, install});
  send(200, {"GET", "/v1/reviews", agent});
  send(200, {"GET", "/v1/packages/npm:qzx-tool", agent});
  send(400, {"POST", "/v1/reviews/skip", admin, ruling});
  send(400, {"POST", "/v1/reviews/pin", admin, R"({"review":"npm:qzx-tool","reason":"none"})"});
  send(400, {"POST", "/v1/reviews/set-aside", admin,
             R"({"release":"npm:qzx-tool@1.0.0","advisories":["MAL-1"],"reason":"none"})"});
  send(200, {"POST", "/v1/reviews/approve", admin, ruling});
  const Reply built =
      send(
          200,
          {"POST", "/v1/builds", agent,
           R"({"files":{"package.json":"{\"dependencies\":{\"qzx-tool\":\"1\"}}"},"wait_seconds":300})"})
          .Parsed();
  const std::string image = built.json["image"].Text();
  send(200, {"GET", "/v1/builds/" + built.json["id"].Text(), agent});
  send(404, {"GET", "/v1/builds/none", agent});
  send(200, {"GET", "/v1/images/" + image, agent});
  send(200, {"GET", fmt::format("/v1/images/{0}/blobs/{0}", image), agent});
  for (const char* rest : {"graph", "sbom", "sbom?format=spdx"})
    send(200, {"GET", fmt::format("/v1/images/{}/{}", image, rest), agent});
  send(200, {"GET", fmt::format("/v1/images/{0}/diff/{0}", image), agent});
  for (const char* path :
       {"/v1/packages/npm:qzx-tool", "/v1/packages/npm:qzx-tool/images", "/v1/log", "/v1/whoami"})
    send(200, {"GET", path, admin});
  send(200, {"POST", "/v1/reviews/reject", admin, ruling});
  send(403, {"GET", fmt::format("/v1/images/{0}/blobs/{0}", image), agent});
  send(200, {"POST", "/v1/reviews/revoke", admin, R"({"reviews":["npm:qzx-tool"]})"});
  send(200, {"POST", "/v1/reload", admin});
  for (const char* path :
       {"/healthz", "/metrics", "/v1/builds", "/v1/images", "/v1/reviews/decisions"})
    send(200, {"GET", path, agent});
  send(202, {"POST", "/v1/builds", agent, R"({"specs":["npm:qzx-tool"]})"});
  const Reply document = send(200, {"GET", "/v1/openapi.json"}).Parsed();

  std::set<std::string> served;
  for (const api::Route& route : routes) {
    // The page is no API, and the mirror and MCP follow other people's specifications.
    if (route.permission == api::Permission::kPage || route.pattern.starts_with("/npm") ||
        route.pattern.starts_with("/pypi") || route.pattern.starts_with("/mcp"))
      continue;
    served.insert(fmt::format("{} {}", ToLower(route.method), route.pattern));
  }
  std::set<std::string> described;
  for (const auto& [path, methods] : document.json["paths"].Members()) {
    for (const auto& [method, operation] : methods.Members())
      described.insert(fmt::format("{} {}", method, path));
  }
  CHECK(described == served);
  CHECK(tried == served);

  WriteFile(world.scratch("exchanges.json"),
            fmt::format("[{},{}]", document.text, exchanges.Compact()));
  const ProcessOutput validated =
      Must(RunProcess({python, {"-c", kValidator, world.scratch("exchanges.json")}}));
  INFO(validated.err);
  CHECK(validated.status == 0);
}

}  // namespace
}  // namespace tidegate::test
