#include "trustgraph/attestation/provenance.h"

#include "core/json_reader.h"
#include "core/text.h"
#include "core/version.h"

namespace tidegate::attestation {
namespace {

constexpr std::string_view kStatementType = "https://in-toto.io/Statement/v1";
constexpr std::string_view kBuildType = "urn:tidegate:build:v1";
constexpr std::string_view kPushType = "urn:tidegate:push:v1";
constexpr std::string_view kBuilderPrefix = "urn:tidegate:key:";

Json Resource(std::string_view name, const Digest& digest) {
  return Json::Object({{"name", name}, {"digest", Json::Object({{"sha256", digest.Hex()}})}});
}

Result<Digest> DigestNamed(JsonView resources, std::string_view name) {
  for (const JsonView resource : resources.Items()) {
    if (resource["name"].String() != name) continue;
    return Digest::Parse("sha256:" + resource["digest"]["sha256"].Text());
  }
  return Error(Code::kIntegrity, "it names no {}", name);
}

Json RunDetails(const Digest& signer, Json byproduct) {
  const Json builder = Json::Object({{"id", std::string(kBuilderPrefix) + signer.ToString()},
                                     {"version", Json::Object({{"tidegate", ProductVersion()}})}});
  return Json::Object(
      {{"builder", builder}, {"byproducts", Json::Array().Push(std::move(byproduct))}});
}

std::string Statement(const Json& subjects, const Json& definition, const Json& run) {
  return Json::Object(
             {{"_type", kStatementType},
              {"subject", subjects},
              {"predicateType", kProvenanceType},
              {"predicate", Json::Object({{"buildDefinition", definition}, {"runDetails", run}})}})
      .Compact();
}

Json Dependencies(const BuildInputs& inputs) {
  Json resources = Json::Array();
  for (const auto& [path, digest] : inputs.files) resources.Push(Resource(path, digest));
  resources.Push(Resource("policy", inputs.policy).Add("uri", "urn:tidegate:policy"));
  if (inputs.policy_lists) {
    resources.Push(
        Resource("policy-lists", *inputs.policy_lists).Add("uri", "urn:tidegate:policy-lists"));
  }
  for (const FeedStatus& feed : inputs.feeds) {
    const Json state = Json::Object({{"format", NameOf(feed.format)},
                                     {"updated_at", FormatTimestamp(feed.updated_at)},
                                     {"entries", feed.entries}});
    resources.Push(Json::Object(
        {{"name", feed.name}, {"uri", "urn:tidegate:feed:" + feed.name}, {"annotations", state}}));
  }
  return resources;
}

Json Approvals(const std::vector<Decision>& decisions) {
  Json approvals = Json::Array();
  for (const Decision& decision : decisions) {
    approvals.Push(Json::Object({{"id", decision.key.Id()},
                                 {"package", decision.key.Spec()},
                                 {"rule", decision.key.rule},
                                 {"by", decision.by},
                                 {"at", FormatTimestamp(decision.decided_at)}}));
  }
  return approvals;
}

Result<BuildClaims> ReadBuildClaims(std::string_view statement) {
  const JsonDocument json = TRY(JsonDocument::Parse(statement));
  const JsonView definition = json["predicate"]["buildDefinition"];
  const JsonView run = json["predicate"]["runDetails"];
  std::string_view builder = run["builder"]["id"].String().value_or("");
  const std::optional<Timestamp> finished_at = ParseTimestamp(run["metadata"]["finishedOn"].Text());
  if (json["_type"].String() != kStatementType ||
      json["predicateType"].String() != kProvenanceType ||
      definition["buildType"].String() != kBuildType || !Consume(builder, kBuilderPrefix) ||
      !finished_at) {
    return Error(Code::kIntegrity, "it is not the provenance of a build ({})", kBuildType);
  }
  const Digest image = TRY(DigestNamed(json["subject"], "image"));
  const Digest evidence = TRY(DigestNamed(run["byproducts"], "evidence"));
  const Digest signer = TRY(Digest::Parse(builder));
  return BuildClaims{image, evidence, signer, *finished_at,
                     definition["internalParameters"]["mode"].String() != "enforce"};
}

}  // namespace

Result<BuildClaims> BuildClaims::Parse(std::string_view statement) {
  return ReadBuildClaims(statement).As(Code::kIntegrity).While("the attestation");
}

std::string BuildStatement(const BuildClaims& claims, const BuildInputs& inputs) {
  const Json internal = Json::Object({{"mode", claims.observe_mode ? "observe" : "enforce"},
                                      {"approvals", Approvals(inputs.approvals)}});
  Json run = RunDetails(claims.signer, Resource("evidence", claims.evidence));
  run.Add("metadata", Json::Object({{"startedOn", FormatTimestamp(inputs.started_at)},
                                    {"finishedOn", FormatTimestamp(claims.finished_at)}}));
  return Statement(Json::Array({Resource("image", claims.image)}),
                   Json::Object({{"buildType", kBuildType},
                                 {"externalParameters", inputs.parameters},
                                 {"internalParameters", internal},
                                 {"resolvedDependencies", Dependencies(inputs)}}),
                   run);
}

std::string PushStatement(const PushClaims& claims) {
  return Statement(
      Json::Array({Resource("index", claims.index), Resource("tar", claims.tar_manifest)}),
      Json::Object({{"buildType", kPushType},
                    {"externalParameters", Json::Object({{"image", claims.image.ToString()}})},
                    {"resolvedDependencies", Json::Array({Resource("image", claims.image)})}}),
      RunDetails(claims.signer, Resource("sbom", claims.sbom)));
}

}  // namespace tidegate::attestation
