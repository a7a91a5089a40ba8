#include "trustgraph/graph_json.h"

#include "trustgraph/analysis.h"

namespace tidegate::trust {
namespace {

template <typename Item, typename Convert>
Json ArrayOf(const std::vector<Item>& items, Convert convert) {
  Json array = Json::Array();
  for (const Item& item : items) array.Push(convert(item));
  return array;
}

Json IdsOf(const Graph& graph, const Nodes& nodes) {
  return ArrayOf(nodes, [&](std::size_t i) { return graph.packages[i].Id(); });
}

Json SummaryJson(const Summary& summary) {
  return Json::Object({{"packages", summary.packages},
                       {"direct", summary.direct},
                       {"runtime_packages", summary.runtime_packages},
                       {"people", summary.people},
                       {"packages_with_unknown_people", summary.with_unknown_people},
                       {"packages_with_declared_people", summary.with_declared_people},
                       {"with_scripts", summary.with_scripts},
                       {"with_binaries", summary.with_binaries},
                       {"with_findings", summary.with_findings},
                       {"blocked", summary.blocked},
                       {"not_examined", summary.not_examined}});
}

Json ApprovalJson(const Decision& decision) {
  return Json::Object(
      {{"rule", decision.key.rule},
       {"by", decision.by},
       {"reason", decision.reason},
       {"decided_at",
        decision.decided_at == 0 ? Json() : Json(FormatTimestamp(decision.decided_at))}});
}

Json PackageJson(const Graph& graph, const Package& package) {
  Json json = Json::Object(
      {{"id", package.Id()},
       {"ecosystem", NameOf(package.subject.ecosystem)},
       {"name", package.subject.name},
       {"version", package.subject.version},
       {"direct", package.is_direct},
       {"runtime", package.is_runtime},
       {"bundled", package.is_bundled},
       {"examined", package.is_examined},
       {"integrity", NullIfEmpty(package.integrity)},
       {"license", NullIfEmpty(package.license)},
       {"description", NullIfEmpty(package.description)},
       {"published", package.published == 0 ? Json() : Json(FormatTimestamp(package.published))},
       {"verdict", OutcomeName(package.verdict())}});
  json.Add("source", package.source ? package.source->ToJson() : Json());
  json.Add("dependencies", IdsOf(graph, package.dependencies));
  json.Add("people", Json::Object({{"source", SourceName(package.people.source)},
                                   {"maintainers", package.people.maintainers},
                                   {"publisher", NullIfEmpty(package.people.publisher)}}));
  json.Add("scripts", ArrayOf(package.scripts, [](const Script& script) {
             return Json::Object({{"event", script.event}, {"command", script.command}});
           }));
  json.Add("script_evidence", package.script_evidence.value_or(Json()));
  json.Add("binaries", ArrayOf(package.binaries, [](const Binary& binary) {
             return Json::Object({{"path", binary.path}, {"kind", binary.kind}});
           }));
  json.Add("patches", ArrayOf(package.patches, [](const AppliedPatch& patch) {
             return Json::Object({{"file", patch.file}, {"sha256", patch.sha256}});
           }));
  json.Add("findings",
           ArrayOf(package.findings, [](const StatedFinding& finding) { return finding.json; }));
  json.Add("approvals", ArrayOf(package.approvals, ApprovalJson));
  return json;
}

}  // namespace

std::string_view OutcomeName(Verdict verdict) {
  return NameOf(Blocks(verdict) ? verdict : Verdict::kAllow);
}

Json ToJson(const Origin& origin) {
  return Json::Object({{"kind", origin.is_image() ? "image" : "project"},
                       {"name", origin.name},
                       {"digest", NullIfEmpty(origin.digest)}});
}

Json ToJson(const Graph& graph) {
  const Analysis analysis = Analysis::Of(graph);
  Json json = Json::Object({{"version", 1},
                            {"verdict", OutcomeName(graph.verdict())},
                            {"subject", ToJson(graph.origin)},
                            {"summary", SummaryJson(analysis.summary)},
                            {"edges_known", graph.knows_edges},
                            {"complete", graph.is_whole},
                            {"notes", graph.notes}});
  json.Add("packages", ArrayOf(graph.packages, [&](const Package& package) {
             return PackageJson(graph, package);
           }));
  json.Add("people", ArrayOf(analysis.people, [&](const Person& person) {
             return Json::Object({{"name", person.name},
                                  {"source", SourceName(person.source)},
                                  {"packages", IdsOf(graph, person.packages)},
                                  {"reach", person.reach}});
           }));
  json.Add("direct", ArrayOf(analysis.direct, [&](const Share& share) {
             return Json::Object({{"id", graph.packages[share.package].Id()},
                                  {"total", share.total},
                                  {"alone", IdsOf(graph, share.alone)},
                                  {"people_alone", share.people_alone},
                                  {"alone_with_unknown_people", share.alone_with_unknown_people}});
           }));
  return json;
}

}  // namespace tidegate::trust
