#include "api/mcp/tools.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/builds/job_request.h"
#include "api/client/remote_workflow.h"
#include "api/model/text.h"
#include "api/route.h"
#include "api/v1/routes.h"
#include "core/package_id.h"
#include "core/text.h"

namespace tidegate::mcp {
namespace {

/// Goes by the JSON API's own routes, so that a tool needs the role that its route does.
Result<JsonDocument> CallRoute(api::Service& service, std::string_view pattern,
                               const api::Request& request) {
  static const std::vector<api::Route> routes = api::JsonRoutes();
  const auto route = std::ranges::find(routes, pattern, &api::Route::pattern);
  std::optional<api::Response> response = api::Forbid(request.caller, route->permission);
  if (!response) response = TRY(route->handler(service, request));
  JsonDocument json = TRY(JsonDocument::Parse(std::get<std::string>(response->body)));
  if (response->status < 400) return json;
  return Error(Code::kUnavailable, "{}", json["detail"].Text()).Hint(json["next_step"].Text());
}

using api::kLongestWaitSeconds;

/// Clients give up on a call after about a minute.
constexpr std::int64_t kUsualWaitSeconds = 25;
constexpr std::int64_t kLoadWaitSeconds = 45;
constexpr std::size_t kMostPackages = 200;

Result<std::vector<std::string>> PackagesIn(JsonView arguments) {
  std::vector<std::string> packages = arguments["packages"].Strings();
  if (packages.empty() || packages.size() > kMostPackages ||
      packages.size() != arguments["packages"].Items().size()) {
    return Error(Code::kBadInput, "packages must be a list of 1 to {} strings", kMostPackages)
        .Hint("write each like " + ExampleSpecs());
  }
  return packages;
}

Result<std::int64_t> WaitIn(JsonView arguments) {
  if (!arguments["wait_seconds"]) return kUsualWaitSeconds;
  // To JSON Schema 5.0 is an integer, and a client that holds numbers as floats sends it.
  std::string number = arguments["wait_seconds"].Dump();
  if (number.ends_with(".0")) number.resize(number.size() - 2);
  const std::optional<std::uint64_t> seconds = ParseUnsigned(number);
  if (seconds && std::cmp_less_equal(*seconds, kLongestWaitSeconds))
    return static_cast<std::int64_t>(*seconds);
  return Error(Code::kBadInput, "wait_seconds must be a whole number from 0 to {}",
               kLongestWaitSeconds);
}

Result<Json> RequestFor(JsonView arguments) {
  Json body = Json::Object({{"specs", TRY(PackagesIn(arguments))}});
  for (const Interpreter* each : kInterpreters) {
    if (arguments[each->name]) body.Add(each->name, Json(arguments[each->name]));
  }
  return body;
}

/// A load that takes longer goes on, for the next call to find.
Result<JsonDocument> VetInTime(const Backend& backend, Json body) {
  return backend.vet(body.Add("wait_seconds", kLoadWaitSeconds));
}

Result<Summary> CheckPackagesTool(const Backend& backend, JsonView arguments) {
  return Summary::OfReport(TRY(VetInTime(backend, TRY(RequestFor(arguments)))).root());
}

Result<Summary> InstallTool(const Backend& backend, JsonView arguments) {
  Json body = TRY(RequestFor(arguments));
  body.Add("wait_seconds", TRY(WaitIn(arguments)));
  if (arguments["image"]) body.Add("image", Json(arguments["image"]));
  return Summary::OfBuild(TRY(backend.install(body)).root());
}

Result<Summary> GetBuildTool(const Backend& backend, JsonView arguments) {
  const std::int64_t wait_seconds = TRY(WaitIn(arguments));
  return Summary::OfBuild(
      TRY(backend.get_build(arguments["build_id"].Text(), wait_seconds)).root());
}

/// The name in a spec, as a report spells it. The ecosystem may be left out.
std::string NameIn(std::string_view spec) {
  std::optional<Ecosystem> ecosystem;
  if (Contains(spec, ":")) {
    ecosystem = EcosystemNamed(Cut(spec, ":").first);
    spec = Cut(spec, ":").second;
  }
  // A scope's "@" is part of the name, and so is a "~" or "!" that starts no operator.
  const std::string_view name = spec.substr(
      0, std::min({spec.find_first_of("@=<>[; ", 1), spec.find("~="), spec.find("!=")}));
  return ecosystem ? ecosystem->NormalizeName(name) : std::string(name);
}

Result<Summary> ExplainTool(const Backend& backend, JsonView arguments) {
  const std::string package = arguments["package"].Text();
  if (!arguments["build_id"]) {
    if (package.empty()) return Error(Code::kBadInput, "give a package, a build_id or both");
    const JsonDocument report =
        TRY(VetInTime(backend, Json::Object({{"specs", Json::Array({package})}})));
    return Summary::Explaining(report.root(), "");
  }
  const JsonDocument build = TRY(backend.get_build(arguments["build_id"].Text(), 0));
  if (!build["report"]) return Summary::OfBuild(build.root());
  return Summary::Explaining(build["report"], NameIn(package));
}

struct Tool {
  std::string_view name;
  /// "{}" stands for the ecosystems.
  std::string_view description;
  /// Parted by spaces.
  std::string_view required;
  std::string_view optional;
  bool is_read_only;
  Result<Summary> (*call)(const Backend&, JsonView);
};

constexpr auto kTools = std::to_array<Tool>({
    {"check_packages",
     "Check {} packages and their dependencies before adding them to a project. Catches "
     "malicious, mistyped and invented names, and suggests the right one; reads their code for "
     "signs of a hijacked release. Installs nothing.",
     "packages", "node python", true, CheckPackagesTool},
    {"install",
     "Build a read-only image that holds a base image's packages plus these. Answers with the new "
     "image's digest, a refusal, a review that a person must approve, or a build to wait for.",
     "packages", "image node python wait_seconds", false, InstallTool},
    {"get_build", "Wait for a build that install started, and get its outcome.", "build_id",
     "wait_seconds", true, GetBuildTool},
    {"explain_verdict",
     "Say in full why a package or a build was refused or held: each rule, the chain of "
     "dependants, advisories, and what an install script printed.",
     "", "package build_id", true, ExplainTool},
});

Json SchemaOf(std::string_view argument) {
  const auto typed = [](std::string_view type, std::string_view description) {
    return Json::Object({{"type", type}, {"description", description}});
  };
  if (argument == "packages") {
    return typed("array", fmt::format("Each like {}; the range may be left out", ExampleSpecs()))
        .Add("items", Json::Object({{"type", "string"}}))
        .Add("minItems", 1)
        .Add("maxItems", kMostPackages);
  }
  if (argument == "wait_seconds") {
    return typed("integer", "How long to wait for the build to end")
        .Add("minimum", 0)
        .Add("maximum", kLongestWaitSeconds)
        .Add("default", kUsualWaitSeconds);
  }
  for (const Interpreter* each : kInterpreters) {
    if (argument != each->name) continue;
    return typed("string", fmt::format("The version of {}, like {}; by default, one that suits",
                                       each->title, Words(each->known_series).front()));
  }
  if (argument == "image")
    return typed("string", "The base image's digest or tag; by default, none");
  return typed("string", argument == "package" ? "Like " + ExampleSpecs() : "As install gave it");
}

std::vector<std::string_view> ArgumentsOf(const Tool& tool) {
  std::vector<std::string_view> names = Words(tool.required);
  for (const std::string_view name : Words(tool.optional)) names.push_back(name);
  return names;
}

Result<Summary> CallChecked(const Tool& tool, const Backend& backend, JsonView arguments) {
  const std::vector<std::string_view> known = ArgumentsOf(tool);
  for (const auto& member : arguments.Members()) {
    if (std::ranges::count(known, member.first) > 0) continue;
    return Error(Code::kBadInput, "{} takes no '{:.80}'", tool.name, member.first)
        .Hint("it takes " + Join(known, ", "));
  }
  for (const std::string_view name : Words(tool.required)) {
    if (!arguments[name]) return Error(Code::kBadInput, "{} needs '{}'", tool.name, name);
  }
  return tool.call(backend, arguments);
}

}  // namespace

Backend Backend::For(api::Service& service, const api::Caller& caller) {
  const auto posting = [&](std::string_view pattern) {
    return [&service, caller, pattern](const Json& body) {
      return CallRoute(service, pattern, {.body = body.Compact(), .caller = caller});
    };
  };
  return {posting("/v1/vet"), posting("/v1/install"),
          [&service, caller](std::string_view id, std::int64_t wait_seconds) {
            return CallRoute(service, "/v1/builds/{id}",
                             {.query = {{"wait_seconds", std::to_string(wait_seconds)}},
                              .parameters = {{"id", std::string(id)}},
                              .caller = caller});
          }};
}

Backend Backend::For(const api::ServerClient& server) {
  return {[server](const Json& body) { return server.Post("v1/vet", body); },
          [server](const Json& body) { return server.Post("v1/install", body); },
          [server](std::string_view id, std::int64_t wait_seconds) -> Result<JsonDocument> {
            return server.Get(TRY(api::BuildPath(id, wait_seconds)));
          }};
}

Json DescribeTools() {
  Json tools = Json::Array();
  for (const Tool& tool : kTools) {
    Json properties = Json::Object();
    for (const std::string_view name : ArgumentsOf(tool)) properties.Add(name, SchemaOf(name));
    tools.Push(
        Json::Object({{"name", tool.name},
                      {"description", ReplaceAll(tool.description, "{}", model::EcosystemTitles())},
                      {"inputSchema", Json::Object({{"type", "object"},
                                                    {"properties", properties},
                                                    {"required", Words(tool.required)},
                                                    {"additionalProperties", false}})},
                      {"annotations", Json::Object({{"readOnlyHint", tool.is_read_only},
                                                    {"destructiveHint", false},
                                                    {"idempotentHint", true}})}}));
  }
  return tools;
}

std::optional<Summary> CallTool(const Backend& backend, std::string_view name, JsonView arguments) {
  const auto* tool = std::ranges::find(kTools, name, &Tool::name);
  if (tool == kTools.end()) return std::nullopt;
  Result<Summary> summary = CallChecked(*tool, backend, arguments);
  return summary ? *std::move(summary) : Summary::Of(summary.error());
}

}  // namespace tidegate::mcp
