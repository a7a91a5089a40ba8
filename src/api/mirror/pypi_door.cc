#include "api/mirror/pypi_door.h"

#include <array>
#include <charconv>

#include "api/mirror/client.h"
#include "api/mirror/escaping.h"
#include "api/mirror/refusal.h"
#include "api/mirror/simple_page.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::api {
namespace {

/// The first is for a client that does not say.
constexpr std::array<std::string_view, 3> kPageTypes = {"text/html; charset=utf-8",
                                                        "application/vnd.pypi.simple.v1+html",
                                                        "application/vnd.pypi.simple.v1+json"};
constexpr int kJsonPage = 2;

/// An index into kPageTypes, by the weights of an Accept header.
int PageTypeFor(std::string_view accept) {
  std::pair<double, int> best = {0, 0};
  for (const std::string_view range : Words(accept, ",")) {
    const std::string type = ReplaceAll(Trim(Cut(range, ";").first), ".latest+", ".v1+");
    const std::string_view weight_text = Cut(range, "q=").second;
    double weight = 1;
    std::from_chars(weight_text.data(), weight_text.data() + weight_text.size(), weight);
    for (int i = 0; i <= kJsonPage; ++i) {
      if (weight > 0 && Cut(kPageTypes[i], ";").first == type) best = std::max(best, {weight, i});
    }
  }
  return best.second;
}

Result<Response> AnswerPage(Service& service, const Request& request, std::string_view name) {
  const Client client = ClientOf(request);
  const bool explains = client == Client::kPip || client == Client::kUv;
  const int type = PageTypeFor(request.Header("accept"));
  const auto render = [&](mirror::Inquiry& inquiry,
                          mirror::CheckedArchives&) -> std::optional<Offered> {
    const auto package = NamedPackage(inquiry, pypi::kEcosystem, name);
    const auto offer = package ? OfferPypiProject(inquiry, *package) : std::nullopt;
    if (!offer) return std::nullopt;
    return Offered::Text(kPageTypes[type],
                         (type == kJsonPage ? SimpleJson : SimpleHtml)(*package, *offer, explains));
  };
  return AnswerFromMirror(
      service, request,
      {pypi::kEcosystem, Question::Kind::kListing, (2 * type) + (explains ? 1 : 0)}, render);
}

Result<Response> AnswerPythonFile(Service& service, const Request& request, std::string_view name,
                                  std::string_view filename) {
  constexpr std::string_view kSuffix = ".metadata";
  const bool is_metadata = filename.ends_with(kSuffix);
  if (is_metadata) filename.remove_suffix(kSuffix.size());
  const auto offer = [&](mirror::Inquiry& inquiry,
                         mirror::CheckedArchives& archives) -> std::optional<Offered> {
    const auto package = NamedPackage(inquiry, pypi::kEcosystem, name);
    if (!package) return std::nullopt;
    const auto payload = is_metadata ? OfferPypiMetadata(inquiry, *package, filename)
                                     : OfferPypiFile(inquiry, archives, *package, filename);
    if (!payload) return std::nullopt;
    return Offered{"application/octet-stream", *payload};
  };
  return AnswerFromMirror(service, request, {pypi::kEcosystem, Question::Kind::kFile}, offer);
}

}  // namespace

Result<Response> GetFromPypi(Service& service, const Request& request) {
  const std::vector<std::string_view> parts = Split(request.Parameter("path"), "/");
  if (parts.size() == 3 && parts[0] == "files") {
    return AnswerPythonFile(service, request, parts[1], parts[2]);
  }
  // Links are relative, and lead to the files only from a path with the final slash.
  if (parts.size() == 3 && parts[0] == "simple" && parts[2].empty()) {
    return AnswerPage(service, request, parts[1]);
  }
  if (parts.size() == 2 && parts[0] == "simple" && !parts[1].empty()) {
    return Response{.status = 301,
                    .headers = {{"Location", "./" + PercentEncoded(parts[1], "-._") + "/"}}};
  }

  return MirrorProblem(
      404, "tidegate's mirror serves a project at /pypi/simple/NAME/, and no list of projects");
}

}  // namespace tidegate::api
