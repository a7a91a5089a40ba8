#include "api/mirror/npm_door.h"

#include "api/mirror/client.h"
#include "api/mirror/npm_audit.h"
#include "api/mirror/packument_text.h"
#include "api/mirror/refusal.h"
#include "core/npm/semver.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::api {
namespace {

constexpr std::string_view kPlainJson = "application/json";
constexpr std::string_view kAbbreviatedJson = "application/vnd.npm.install-v1+json";

struct NpmPath {
  std::string_view name;
  /// What follows the name and a slash.
  std::string_view rest;
};

NpmPath SplitNpmPath(std::string_view path) {
  const std::size_t slash = path.find('/', path.starts_with('@') ? path.find('/') + 1 : 0);
  if (slash == std::string_view::npos) return {path};
  return {path.substr(0, slash), path.substr(slash + 1)};
}

bool IsExactVersion(std::string_view text) {
  return IsAlphanumericOr(text, ".-+") && npm::Version::Parse(text);
}

Response NoSuchEndpoint() {
  return MirrorProblem(
      404, "tidegate's mirror only serves packages: it cannot publish, search or sign in");
}

Result<Response> AnswerTarball(Service& service, const Request& request, NpmPath path) {
  std::string_view version = BaseName(path.rest);
  if (!Consume(version, BaseName(path.name)) || !Consume(version, "-") ||
      !version.ends_with(".tgz")) {
    return NoSuchEndpoint();
  }
  version.remove_suffix(std::string_view(".tgz").size());
  if (!IsExactVersion(version)) return NoSuchEndpoint();
  const auto offer = [&](mirror::Inquiry& inquiry,
                         mirror::CheckedArchives& archives) -> std::optional<Offered> {
    const auto package = NamedPackage(inquiry, npm::kEcosystem, path.name);
    if (!package) return std::nullopt;
    const auto payload = OfferNpmArchive(inquiry, archives, {*package, std::string(version)});
    if (!payload) return std::nullopt;
    return Offered{"application/octet-stream", *payload};
  };
  return AnswerFromMirror(service, request, {npm::kEcosystem, Question::Kind::kFile}, offer);
}

/// `render` takes an inquiry and a package.
template <typename Renderer>
Result<Response> AnswerAbout(Service& service, const Request& request, std::string_view name,
                             int form, const Renderer& render) {
  return AnswerFromMirror(service, request, {npm::kEcosystem, Question::Kind::kListing, form},
                          [&](mirror::Inquiry& inquiry, mirror::CheckedArchives&) {
                            const auto package = NamedPackage(inquiry, npm::kEcosystem, name);
                            return package ? render(inquiry, *package) : std::nullopt;
                          });
}

Result<Response> AnswerPackument(Service& service, const Request& request, std::string_view name) {
  const Client client = ClientOf(request);
  const bool is_abbreviated = Contains(request.Header("accept"), kAbbreviatedJson);
  const bool explains = client == Client::kPnpm || client == Client::kYarnClassic;
  const auto render = [&](mirror::Inquiry& inquiry,
                          const PackageId& package) -> std::optional<Offered> {
    const auto offer = OfferNpmPackage(inquiry, package);
    if (!offer) return std::nullopt;
    return Offered::Text(
        is_abbreviated ? kAbbreviatedJson : kPlainJson,
        PackumentText(*offer, {request.origin + "/npm/", is_abbreviated, explains}));
  };
  return AnswerAbout(service, request, name, (is_abbreviated ? 1 : 0) + (explains ? 2 : 0), render);
}

Result<Response> AnswerTags(Service& service, const Request& request, std::string_view name) {
  const auto render = [&](mirror::Inquiry& inquiry,
                          const PackageId& package) -> std::optional<Offered> {
    const auto offer = OfferNpmPackage(inquiry, package);
    if (!offer) return std::nullopt;
    return Offered::Text(kPlainJson, TagsJson(*offer).Compact());
  };
  return AnswerAbout(service, request, name, 0, render);
}

/// For a version or a tag.
Result<Response> AnswerManifest(Service& service, const Request& request, NpmPath path) {
  const auto render = [&](mirror::Inquiry& inquiry,
                          const PackageId& package) -> std::optional<Offered> {
    Release release{package, std::string(path.rest)};
    if (!IsExactVersion(release.version)) {
      const auto offer = OfferNpmPackage(inquiry, package);
      if (!offer) return std::nullopt;
      const auto tagged = offer->tags.find(release.version);
      if (tagged == offer->tags.end()) {
        return inquiry.Fail(
            package, Error(Code::kNotFound, "no allowed release has the tag '{:.100}'", path.rest));
      }
      release.version = tagged->second;
    }
    const auto known = OfferNpmRelease(inquiry, release);
    if (!known) return std::nullopt;
    return Offered::Text(kPlainJson,
                         ManifestJson(release, known->facts, {request.origin + "/npm/"}).Compact());
  };
  return AnswerAbout(service, request, path.name, 0, render);
}

}  // namespace

Result<Response> GetFromNpm(Service& service, const Request& request) {
  std::string_view text = request.Parameter("path");
  if (text.empty() || text == "-/ping") return Response{.body = std::string("{}")};
  if (text == "-/whoami") {
    return Response{.body = Json::Object({{"username", request.caller.name}}).Compact()};
  }
  if (Consume(text, "-/refused/")) return RepeatRefusal();
  if (Consume(text, "-/package/")) {
    const NpmPath path = SplitNpmPath(text);
    return path.rest == "dist-tags" ? AnswerTags(service, request, path.name) : NoSuchEndpoint();
  }
  if (text.starts_with("-/")) return NoSuchEndpoint();
  const NpmPath path = SplitNpmPath(text);
  if (path.rest.empty()) return AnswerPackument(service, request, path.name);
  if (path.rest.starts_with("-/")) return AnswerTarball(service, request, path);
  return AnswerManifest(service, request, path);
}

Result<Response> PostToNpm(Service& service, const Request& request) {
  if (request.Parameter("path") != "-/npm/v1/security/advisories/bulk") return NoSuchEndpoint();
  return AuditFromFeeds(service.Current().context->gate, request.body);
}

}  // namespace tidegate::api
