#include <algorithm>

#include "api/v1/handlers.h"
#include "api/v1/images.h"
#include "trustgraph/diff.h"
#include "trustgraph/graph_json.h"
#include "trustgraph/sbom.h"
#include "workflow/trust/trust.h"

namespace tidegate::api {
namespace {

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

}  // namespace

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
  return Response{.body = trust::ToJson(trust::Compare(from, to)).Compact()};
}

}  // namespace tidegate::api
