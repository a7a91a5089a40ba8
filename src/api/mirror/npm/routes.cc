#include "api/mirror/npm/routes.h"

#include <algorithm>
#include <ranges>
#include <string>

#include "api/mirror/answers.h"
#include "api/mirror/npm/audit.h"
#include "api/mirror/refusal.h"
#include "api/service.h"
#include "core/limits.h"
#include "core/npm/semver.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/npm/mirror.h"
#include "registry-mirror/npm/history.h"
#include "registry-mirror/npm/registry.h"

namespace tidegate::api {
namespace {

struct PackumentForm {
  /// Where the mirror is, with a final slash.
  std::string base_url;
  /// Without dates, licences and scripts.
  bool is_abbreviated = false;
  /// Whether to explain withheld versions among the dist-tags, which pnpm and Yarn 1 print.
  bool explains_in_tags = false;
};

/// Clients print all of the explanations, whichever version was asked for.
constexpr std::size_t kMostExplained = 20;

/// npm reads these versions only when no other matches, and then fails with the message.
Json RestrictionsJson(const PackageId& package, const npm::ServedPackument& serving) {
  Json versions = Json::Object();
  std::vector<std::string> lines;
  for (const WithheldRelease& left : serving.withheld) {
    versions.Add(left.version, Json::Object({{"name", package.name()}, {"version", left.version}}));
    if (lines.size() < kMostExplained) lines.push_back(WhyWithheld(package, left));
  }
  if (serving.withheld.size() > lines.size()) {
    lines.emplace_back("For an older release, `tidegate vet` gives the reason.");
  }
  return Json::Object({{"message", Join(lines, "\n")}, {"versions", std::move(versions)}});
}

Json ManifestJson(const Release& release, const npm::ReleaseFacts& facts,
                  const PackumentForm& form) {
  Json json = Json::Object({{"name", release.package.name()}, {"version", release.version}});
  std::map<std::string_view, JsonView> members;
  for (const auto& [key, value] : facts.record.root().Members()) members[key] = value;
  for (const std::string_view key : {"name", "dist", "hasInstallScript"}) members.erase(key);
  if (form.is_abbreviated) {
    for (const std::string_view key : {"scripts", "license", "licenses"}) members.erase(key);
  }
  for (const auto& [key, value] : members) json.Add(key, Json(value));
  if (facts.record["hasInstallScript"].IsTrue() || !facts.record["scripts"].Members().empty()) {
    json.Add("hasInstallScript", true);
  }
  Json dist = Json::Object({{"tarball", form.base_url + npm::ArchivePath(release)}});
  // A signature covers the text as the registry wrote it.
  if (const std::string own = facts.record["dist"]["integrity"].Text(); Integrity::Parse(own)) {
    dist.Add("integrity", own);
  } else if (facts.integrity) {
    dist.Add("integrity", facts.integrity->ToString());
  }
  const Result<JsonDocument> signatures =
      JsonDocument::Parse(npm::Publishing::Read(facts.publishing).signatures);
  if (signatures && signatures->root().IsArray()) dist.Add("signatures", Json(signatures->root()));
  if (const auto shasum = facts.record["dist"]["shasum"].String()) dist.Add("shasum", *shasum);
  json.Add("dist", std::move(dist));
  return json;
}

Json TagsJson(const npm::ServedPackument& serving) {
  Json tags = Json::Object();
  for (const auto& [tag, version] : serving.tags) tags.Add(tag, version);
  return tags;
}

std::string PackumentText(const npm::ServedPackument& serving, const PackumentForm& form) {
  const PackageId& package = serving.allowed.front().candidate.release.package;
  Json versions = Json::Object();
  Json times = Json::Object();
  Timestamp modified = 0;
  for (const npm::KnownRelease& known : std::views::reverse(serving.allowed)) {
    const Release& release = known.candidate.release;
    versions.Add(release.version, ManifestJson(release, known.facts, form));
    if (!known.facts.published) continue;
    modified = std::max(modified, *known.facts.published);
    if (!form.is_abbreviated) times.Add(release.version, FormatTimestamp(*known.facts.published));
  }
  Json tags = TagsJson(serving);
  if (form.explains_in_tags) {
    for (const auto& left : std::views::take(serving.withheld, kMostExplained)) {
      if (!serving.tags.contains(left.version)) tags.Add(left.version, WhyWithheld(package, left));
    }
  }
  Json json = Json::Object({{"name", package.name()}, {"dist-tags", std::move(tags)}});
  json.Add("versions", std::move(versions));
  if (modified != 0 && form.is_abbreviated) {
    json.Add("modified", FormatTimestamp(modified));
  } else if (modified != 0) {
    json.Add("time", times.Add("modified", FormatTimestamp(modified)));
  }
  if (!serving.withheld.empty()) json.Add("policyRestrictions", RestrictionsJson(package, serving));
  return json.Compact();
}

/// Readable where it stands in a URL.
std::string Slug(std::string_view reason) {
  std::string slug(reason);
  std::ranges::replace_if(slug, [](char c) { return !IsAlphanumericOr({&c, 1}, "-.,:@()"); }, '_');
  return slug;
}

Response RedirectTo(std::string location) {
  return {.status = 303,
          .headers = {{"Location", std::move(location)}, {"Cache-Control", "no-store"}}};
}

/// For the URL that spells a reason out, to which bun is sent.
Response RepeatRefusal() {
  return MirrorProblem(403, "tidegate refused the request that led here");
}

Response Refuse(const Request& request, const std::string& reason, Question::Kind kind) {
  // bun prints only the last URL that it asked for.
  if (IsFrom(request, "Bun/")) return RedirectTo(request.origin + "/npm/-/refused/" + Slug(reason));
  // Of an archive's answer Yarn 1 prints nothing, except a Location that it cannot follow.
  if (IsFrom(request, "yarn/1.") && kind == Question::Kind::kFile)
    return RedirectTo("refused:/" + Slug(reason));
  return MirrorProblem(403, reason);
}

/// By default npm waits 300 seconds, pnpm 60 and Yarn 30. The first two follow 20 redirects.
Patience PatienceOf(const Request& request) {
  if (IsFrom(request, "npm/") || IsFrom(request, "pnpm/")) return {std::chrono::seconds(45), 16};
  return {.for_an_answer = std::chrono::seconds(20)};
}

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
  const auto serving = [&](MirrorRequest& asking,
                           CheckedArchives& archives) -> std::optional<Served> {
    const auto package = NamedPackage(asking, npm::kEcosystem, path.name);
    if (!package) return std::nullopt;
    const auto payload = npm::ServeArchive(asking, archives, {*package, std::string(version)});
    if (!payload) return std::nullopt;
    return Served{"application/octet-stream", *payload};
  };
  return AnswerFromMirror(
      service, request,
      {.refuse = Refuse, .kind = Question::Kind::kFile, .patience = PatienceOf(request)}, serving);
}

/// `render` takes the request and a package.
template <typename Renderer>
Result<Response> AnswerAbout(Service& service, const Request& request, std::string_view name,
                             int form, const Renderer& render) {
  return AnswerFromMirror(service, request, {Refuse, Question::Kind::kListing, form},
                          [&](MirrorRequest& asking, CheckedArchives&) {
                            const auto package = NamedPackage(asking, npm::kEcosystem, name);
                            return package ? render(asking, *package) : std::nullopt;
                          });
}

Result<Response> AnswerPackument(Service& service, const Request& request, std::string_view name) {
  const bool is_abbreviated = Contains(request.Header("accept"), kAbbreviatedJson);
  const bool explains = IsFrom(request, "pnpm/") || IsFrom(request, "yarn/1.");
  const auto render = [&](MirrorRequest& asking,
                          const PackageId& package) -> std::optional<Served> {
    const auto serving = npm::ServePackument(asking, package);
    if (!serving) return std::nullopt;
    return Served::Text(
        is_abbreviated ? kAbbreviatedJson : kPlainJson,
        PackumentText(*serving, {request.origin + "/npm/", is_abbreviated, explains}));
  };
  return AnswerAbout(service, request, name, (is_abbreviated ? 1 : 0) + (explains ? 2 : 0), render);
}

Result<Response> AnswerTags(Service& service, const Request& request, std::string_view name) {
  const auto render = [&](MirrorRequest& asking,
                          const PackageId& package) -> std::optional<Served> {
    const auto serving = npm::ServePackument(asking, package);
    if (!serving) return std::nullopt;
    return Served::Text(kPlainJson, TagsJson(*serving).Compact());
  };
  return AnswerAbout(service, request, name, 0, render);
}

/// For a version or a tag.
Result<Response> AnswerManifest(Service& service, const Request& request, NpmPath path) {
  const auto render = [&](MirrorRequest& asking,
                          const PackageId& package) -> std::optional<Served> {
    Release release{package, std::string(path.rest)};
    if (!IsExactVersion(release.version)) {
      const auto serving = npm::ServePackument(asking, package);
      if (!serving) return std::nullopt;
      const auto tagged = serving->tags.find(release.version);
      if (tagged == serving->tags.end()) {
        return asking.Fail(
            package, Error(Code::kNotFound, "no allowed release has the tag '{:.100}'", path.rest));
      }
      release.version = tagged->second;
    }
    const auto known = npm::ServeRelease(asking, release);
    if (!known) return std::nullopt;
    return Served::Text(kPlainJson,
                        ManifestJson(release, known->facts, {request.origin + "/npm/"}).Compact());
  };
  return AnswerAbout(service, request, path.name, 0, render);
}

/// The keys of every approved registry, by which a client checks the signatures.
Result<Response> AnswerKeys(Service& service) {
  const Snapshot snapshot = service.Current();
  const Context& context = *snapshot.context;
  const npm::RegistryClient client(context.http, context.listings());
  std::vector<Json> keys;
  for (const Upstream& registry : context.ApprovedUpstreams(npm::kEcosystem)) {
    const JsonDocument listed =
        TRY(client.GetKeys(registry, context.policy.ListingMaxAgeSeconds()));
    for (const JsonView key : listed["keys"].Items()) keys.emplace_back(key);
  }
  if (keys.empty()) return MirrorProblem(404, "the approved registry lists no signing keys");
  return Response{.body = Json::Object({{"keys", keys}}).Compact()};
}

Result<Response> GetFromNpm(Service& service, const Request& request) {
  std::string_view text = request.Parameter("path");
  if (text.empty() || text == "-/ping") return Response{.body = std::string("{}")};
  if (text == "-/whoami") {
    return Response{.body = Json::Object({{"username", request.caller.name}}).Compact()};
  }
  if (text == "-/npm/v1/keys") return AnswerKeys(service);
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
  return AuditFromFeeds(*service.Current().context, request.body);
}

}  // namespace

void AddNpmRoutes(std::vector<Route>& routes) {
  routes.push_back({"GET", "/npm/{path...}", Permission::kVet, 0, GetFromNpm});
  routes.push_back({"POST", "/npm/{path...}", Permission::kVet, limits::kManifestBytes, PostToNpm});
}

}  // namespace tidegate::api
