#include <algorithm>
#include <set>

#include "api/v1/handlers.h"
#include "gate/report_json.h"
#include "pipeline/record.h"
#include "store/image_states.h"
#include "trustgraph/diff.h"
#include "trustgraph/graph_json.h"
#include "trustgraph/sbom/sbom.h"
#include "workflow/graph.h"
#include "workflow/inspect/code_changes.h"
#include "workflow/package_lookup.h"
#include "workflow/recipe.h"
#include "workflow/review.h"
#include "workflow/signing/signed_evidence.h"
#include "workflow/stored_image.h"

namespace tidegate::api {
namespace {

Json SizeOfLayers(const Result<Image>& image) {
  if (!image) return {};
  std::uint64_t size_bytes = 0;
  for (const Blob& layer : image->contents.layers) size_bytes += layer.size_bytes;
  return size_bytes;
}

/// Named by a tag even if asked for by digest, since that is how a reviewer knows it.
Result<trust::Graph> NamedGraph(Service& service, std::string_view reference) {
  const std::shared_ptr<Context> context = service.Current().context;
  const ImageRecord record = TRY(FindImage(context->store, reference));
  trust::Graph graph = TRY(GraphOfImage(*context, record.digest.ToString()));
  if (!record.tags.empty()) {
    graph.origin.name =
        std::ranges::count(record.tags, reference) > 0 ? std::string(reference) : record.tags[0];
  }
  return graph;
}

Json ReleaseJson(const trust::Package& release) {
  Json scripts = Json::Array();
  for (const auto& [event, command] : release.scripts)
    scripts.Push(Json::Object({{"event", event}, {"command", command}}));
  Json binaries = Json::Array();
  for (const auto& [path, kind] : release.binaries)
    binaries.Push(Json::Object({{"path", path}, {"kind", kind}}));
  Json findings = Json::Array();
  for (const trust::StatedFinding& finding : release.findings) findings.Push(finding.json);
  const Json people = Json::Object({{"source", trust::SourceName(release.people.source)},
                                    {"maintainers", release.people.maintainers},
                                    {"publisher", NullIfEmpty(release.people.publisher)}});
  return Json::Object({{"version", release.subject.version},
                       {"integrity", NullIfEmpty(release.integrity)},
                       {"examined", release.is_examined},
                       {"people", people},
                       {"scripts", scripts},
                       {"script_evidence", release.script_evidence},
                       {"binaries", binaries},
                       {"findings", findings}});
}

}  // namespace

Json SummaryOf(const ImageRecord& record) {
  return Json::Object({{"image", record.digest.ToString()},
                       {"tags", record.tags},
                       {"built_at", FormatTimestamp(record.built_at)},
                       {"observed", WasOnlyObserved(record)}});
}

Result<ImageRecord> FindImage(const Store& store, std::string_view reference) {
  Result<ImageRecord> record = store.images().Find(reference);
  if (record || record.FailedWith(Code::kSystem)) return record;
  return Error(Code::kNotFound, "{}", record.error().message()).Hint("/v1/images lists the images");
}

Result<Response> SendImages(Service& service, const Request& /*request*/) {
  const std::shared_ptr<Context> context = service.Current().context;
  Json images = Json::Array();
  const std::set<Digest> evicted = TRY(ImageStates(context->store.ledger()).Evicted());
  for (const ImageRecord& record : TRY(context->store.images().List())) {
    images.Push(SummaryOf(record)
                    .Add("evicted", evicted.contains(record.digest))
                    .Add("size_bytes", SizeOfLayers(LoadImage(context->store, record.digest))));
  }
  return Response{.body = Json::Object({{"verdict", "allow"}, {"images", images}}).Compact()};
}

Result<Response> SendImage(Service& service, const Request& request) {
  const std::shared_ptr<Context> context = service.Current().context;
  const ImageRecord record = TRY(FindImage(context->store, request.Parameter("image")));
  const Image image = TRY(LoadImage(context->store, record.digest));
  Report report;
  std::set<Digest> sound;
  CheckImage(*context, record, sound, report);
  Json layers = Json::Array();
  for (const Blob& layer : image.contents.layers) {
    layers.Push(
        Json::Object({{"digest", layer.digest.ToString()}, {"size_bytes", layer.size_bytes}}));
  }
  Json packages = Json::Array();
  for (const ImagePackage& package : image.contents.packages) packages.Push(ToJson(package));
  const bool is_evicted =
      TRY(ImageStates(context->store.ledger()).FindEvicted(record.digest)).has_value();
  return Response{.body =
                      SummaryOf(record)
                          .Add("evicted", is_evicted)
                          .Add("config", image.config.ToString())
                          .Add("layers", std::move(layers))
                          .Add("environment", image.contents.environment)
                          .Add("skipped_scripts", image.contents.skipped_scripts)
                          .Add("packages", std::move(packages))
                          .Add("extensible", static_cast<bool>(Recipe::FindOwner(
                                                 context->store, record, request.Parameter("image"),
                                                 request.caller.name)))
                          .Add("report", ToJson(report.OnlyFindings()))
                          .Compact()};
}

Result<Response> SendBlob(Service& service, const Request& request) {
  const std::shared_ptr<Context> context = service.Current().context;
  const Digest digest = TRY(Digest::Parse(request.Parameter("digest")).As(Code::kBadInput));
  const UniqueFd hold = TRY(context->store.HoldOffCollector());
  const ImageRecord record = TRY(FindImage(context->store, request.Parameter("image")));
  const Image image = TRY(LoadImage(context->store, record.digest));
  const std::string name = record.digest.ToString();
  if (std::ranges::count(image.Blobs(), digest) == 0)
    return Error(Code::kNotFound, "{} has no blob {}", name, digest.ToString());

  Report report;
  JudgeImage(*context, record, image, report);
  if (Status signer = CheckSigner(*context, record); !signer)
    report.Fail(std::move(signer).error());
  const ActingFor acting(request.caller.name);
  RecordVerdict(*context, {"image blob", name}, report);
  if (report.error()) return *report.error();
  if (Blocks(report.verdict())) {
    return Problem(403, "today's policy does not allow " + name,
                   "/v1/images/" + name + " gives the findings");
  }

  if (digest != image.digest && digest != image.config) {
    if (auto refusal = TRY(BringBack(service, request.caller, image.digest)))
      return *std::move(refusal);
  }
  UniqueFd file = TRY(OpenLayer(context->store, digest));
  const std::uint64_t size_bytes = TRY(FileSize(file.get()));
  return Response{200, "application/octet-stream", FileBody{std::move(file), size_bytes}};
}

Result<Response> SendGraph(Service& service, const Request& request) {
  const trust::Graph graph = TRY(NamedGraph(service, request.Parameter("image")));
  return Response{.body = trust::ToJson(graph).Compact()};
}

Result<Response> SendSbom(Service& service, const Request& request) {
  const std::string_view format = request.Query("format");
  if (!format.empty() && format != "cyclonedx" && format != "spdx") {
    return Error(Code::kBadInput, "'{:.100}' is not a format of SBOM", format)
        .Hint("ask for format=cyclonedx or format=spdx");
  }
  const trust::Graph graph = TRY(NamedGraph(service, request.Parameter("image")));
  if (format == "spdx")
    return Response{200, "application/spdx+json", trust::SpdxOf(graph).Pretty()};
  return Response{200, "application/vnd.cyclonedx+json", trust::CycloneDxOf(graph).Pretty()};
}

Result<Response> SendDiff(Service& service, const Request& request) {
  const trust::Graph from = TRY(NamedGraph(service, request.Parameter("image")));
  const trust::Graph to = TRY(NamedGraph(service, request.Parameter("other")));
  trust::Diff diff = trust::Compare(from, to);
  TRY(AddCodeChanges(*service.Current().context, from, to, false, diff));
  return Response{.body = trust::ToJson(diff).Compact()};
}

Result<Response> SendPackage(Service& service, const Request& request) {
  const PackageQuery query = TRY(PackageQuery::Parse(request.Parameter("package")));
  const std::shared_ptr<Context> context = service.Current().context;
  std::vector<WaitingReview> waiting = TRY(ListWaiting(*context));
  std::erase_if(waiting, [&](const WaitingReview& review) { return !query.Covers(review.key); });
  Json releases = Json::Array();
  for (const trust::Package& release : TRY(DescribeReleases(*context, query, waiting)))
    releases.Push(ReleaseJson(release));
  Json decisions = Json::Array();
  for (const Decision& decision : TRY(DecisionsOnRecord(*context))) {
    if (query.Covers(decision.key)) decisions.Push(ToJson(decision));
  }
  const Json reviews = TRY(WaitingJson(context->store, waiting));
  return Response{.body = Json::Object({{"package", query.package.ToString()},
                                        {"releases", releases},
                                        {"waiting", reviews},
                                        {"decisions", decisions}})
                              .Compact()};
}

Result<Response> SendHolders(Service& service, const Request& request) {
  const ReleasePattern pattern = TRY(ReleasePattern::Parse(request.Parameter("package")));
  const std::shared_ptr<Context> context = service.Current().context;
  const Holders holders = TRY(FindHolders(context->store, pattern));
  Json images = Json::Array();
  const std::set<Digest> evicted = TRY(ImageStates(context->store.ledger()).Evicted());
  for (const Holder& holder : holders.images) {
    std::set<std::string> versions;
    for (const ImagePackage& each : holder.releases) versions.insert(each.release.version);
    images.Push(SummaryOf(holder.record)
                    .Add("evicted", evicted.contains(holder.record.digest))
                    .Add("versions", std::vector(versions.begin(), versions.end()))
                    .Add("packages", holder.Specs()));
  }
  Json unreadable = Json::Array();
  for (const Digest& digest : holders.unreadable) unreadable.Push(digest.ToString());
  return Response{.body = Json::Object({{"images", images}, {"unreadable", unreadable}}).Compact()};
}

}  // namespace tidegate::api
