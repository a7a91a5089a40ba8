#include "api/mirror/pypi/routes.h"

#include <array>
#include <charconv>
#include <ranges>
#include <string>

#include "api/mirror/answers.h"
#include "api/mirror/refusal.h"
#include "api/service.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/unicode.h"
#include "ecosystems/pypi/mirror.h"

namespace tidegate::api {
namespace {

/// Oldest first, as indexes list them.
std::vector<pypi::IndexFile> ShownFiles(const PackageId& package,
                                        const pypi::ServedProject& serving,
                                        bool explains_as_yanks) {
  std::vector<pypi::IndexFile> files;
  for (const auto& release : std::views::reverse(serving.allowed)) {
    files.insert(files.end(), release.files.begin(), release.files.end());
  }
  if (!explains_as_yanks) return files;
  for (const auto& left : std::views::reverse(serving.withheld)) {
    for (const pypi::IndexFile& file : left.files) {
      files.emplace_back(file).yanked = WhyWithheld(package, left);
    }
  }
  return files;
}

std::string LinkTo(const PackageId& package, const pypi::IndexFile& file) {
  return fmt::format("../../files/{}/{}", package.name(), PercentEncoded(file.filename, "-._"));
}

std::string HexOf(const Integrity& sha256) {
  return sha256.hashes().front().Hex();
}

/// For an element's text, or an attribute in double quotes.
std::string HtmlEscaped(std::string_view text) {
  std::string escaped = ReplaceAll(WithValidUtf8(std::string(text)), "&", "&amp;");
  return ReplaceAll(ReplaceAll(ReplaceAll(escaped, "<", "&lt;"), ">", "&gt;"), "\"", "&quot;");
}

/// A project's page in the Simple API. Its links are relative, to /pypi/files/NAME/FILE.
///
/// With `explains_as_yanks`, withheld releases are shown as yanked, with the reason. pip and uv
/// pass those over unless one is pinned, and its file is then refused, with the reason again.
std::string SimpleJson(const PackageId& package, const pypi::ServedProject& serving,
                       bool explains_as_yanks) {
  Json files = Json::Array();
  for (const pypi::IndexFile& file : ShownFiles(package, serving, explains_as_yanks)) {
    Json hashes = Json::Object();
    if (file.sha256) hashes.Add("sha256", HexOf(*file.sha256));
    Json json = Json::Object(
        {{"filename", file.filename}, {"url", LinkTo(package, file)}, {"hashes", hashes}});
    if (!file.requires_python.empty()) json.Add("requires-python", file.requires_python);
    if (file.uploaded) json.Add("upload-time", FormatTimestamp(*file.uploaded));
    if (file.yanked) json.Add("yanked", file.yanked->empty() ? Json(true) : Json(*file.yanked));
    if (file.metadata_sha256) {
      json.Add("core-metadata", Json::Object({{"sha256", HexOf(*file.metadata_sha256)}}));
    }
    files.Push(std::move(json));
  }
  // Version 1.1 would promise each file's size, which an upstream need not give.
  Json page =
      Json::Object({{"meta", Json::Object({{"api-version", "1.0"}})}, {"name", package.name()}});
  return page.Add("files", std::move(files)).Compact();
}

std::string SimpleHtml(const PackageId& package, const pypi::ServedProject& serving,
                       bool explains_as_yanks) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html><head><meta name=\"pypi:repository-version\" content=\"1.0\">"
      "<title>Links for {}</title></head><body>\n",
      package.name());
  for (const pypi::IndexFile& file : ShownFiles(package, serving, explains_as_yanks)) {
    const auto add = [&](std::string_view name, std::string_view value) {
      html += fmt::format(" {}=\"{}\"", name, HtmlEscaped(value));
    };
    html += "<a";
    add("href", LinkTo(package, file) + (file.sha256 ? "#sha256=" + HexOf(*file.sha256) : ""));
    if (!file.requires_python.empty()) add("data-requires-python", file.requires_python);
    if (file.uploaded) add("data-upload-time", FormatTimestamp(*file.uploaded));
    if (file.yanked) add("data-yanked", *file.yanked);
    if (file.metadata_sha256) add("data-core-metadata", "sha256=" + HexOf(*file.metadata_sha256));
    html += fmt::format(">{}</a><br>\n", HtmlEscaped(file.filename));
  }
  return html + "</body></html>\n";
}

Response Refuse(const Request& request, const std::string& reason, Question::Kind kind) {
  const bool is_listing = kind == Question::Kind::kListing;
  // uv takes a page's 403 for bad credentials, and drops its text.
  Response response = MirrorProblem(is_listing && IsFrom(request, "uv/") ? 422 : 403, reason);
  if (is_listing && IsFrom(request, "pip/")) {
    // pip skips a page that fails in silence, but one of a strange type with a warning.
    response.status = 200;
    response.reason_phrase.clear();
    response.content_type = fmt::format("application/problem+json; reason=\"{}\"",
                                        ReplaceAll(ReplaceAll(reason, "\\", "/"), "\"", "'"));
  }
  return response;
}

/// By default pip waits 15 seconds and follows 30 redirects; uv waits 30 and follows 10.
Patience PatienceOf(const Request& request) {
  if (IsFrom(request, "pip/")) return {.redirects = 28};
  return IsFrom(request, "uv/") ? Patience{std::chrono::seconds(22)} : Patience();
}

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
  const bool explains = IsFrom(request, "pip/") || IsFrom(request, "uv/");
  const int type = PageTypeFor(request.Header("accept"));
  const auto render = [&](MirrorRequest& asking, CheckedArchives&) -> std::optional<Served> {
    const auto package = NamedPackage(asking, pypi::kEcosystem, name);
    const auto serving = package ? pypi::ServeProject(asking, *package) : std::nullopt;
    if (!serving) return std::nullopt;
    return Served::Text(kPageTypes[type], (type == kJsonPage ? SimpleJson : SimpleHtml)(
                                              *package, *serving, explains));
  };
  return AnswerFromMirror(service, request,
                          {Refuse, Question::Kind::kListing, (2 * type) + (explains ? 1 : 0)},
                          render);
}

Result<Response> AnswerPythonFile(Service& service, const Request& request, std::string_view name,
                                  std::string_view filename) {
  constexpr std::string_view kSuffix = ".metadata";
  const bool is_metadata = filename.ends_with(kSuffix);
  if (is_metadata) filename.remove_suffix(kSuffix.size());
  const auto serving = [&](MirrorRequest& asking,
                           CheckedArchives& archives) -> std::optional<Served> {
    const auto package = NamedPackage(asking, pypi::kEcosystem, name);
    if (!package) return std::nullopt;
    const auto payload = is_metadata ? pypi::ServeMetadata(asking, *package, filename)
                                     : pypi::ServeFile(asking, archives, *package, filename);
    if (!payload) return std::nullopt;
    return Served{"application/octet-stream", *payload};
  };
  return AnswerFromMirror(
      service, request,
      {.refuse = Refuse, .kind = Question::Kind::kFile, .patience = PatienceOf(request)}, serving);
}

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

}  // namespace

void AddPypiRoutes(std::vector<Route>& routes) {
  routes.push_back({"GET", "/pypi/{path...}", Permission::kVet, 0, GetFromPypi});
}

}  // namespace tidegate::api
