#include "api/web/pages.h"

#include <fmt/core.h>

#include <string>

#include "api/web/assets.h"
#include "core/ecosystem.h"
#include "core/text.h"

namespace tidegate::api {
namespace {

/// A package of each ecosystem, for the search form to suggest.
std::string ExamplePackages() {
  std::vector<std::string> packages;
  for (const Ecosystem ecosystem : RegistryEcosystems()) {
    const std::string_view spec = ecosystem.traits().example_spec;
    packages.push_back(
        fmt::format("{}:{}", NameOf(ecosystem), spec.substr(0, spec.find_first_of("@=<>", 1))));
  }
  return Join(packages, " ");
}

Result<Response> SendPage(Service& /*service*/, const Request& /*request*/) {
  const std::string head =
      fmt::format(R"(<meta name="example-packages" content="{}">
<link rel="icon" href="/web/icon.svg">
<link rel="stylesheet" href="/web/style.css">
<script defer src="/web/libraries.js" integrity="{}"></script>
<script type="module" src="/web/console.js" integrity="{}"></script>)",
                  ExamplePackages(), WebLibraries().hash, ConsoleScript().hash);
  // By hash and not 'self', since this origin also serves what packages hold.
  const std::string policy = fmt::format(
      "{}; script-src '{}' '{}'; style-src 'self'; img-src 'self'; connect-src 'self'; "
      "frame-ancestors 'none'",
      kStrictPolicy, WebLibraries().hash, ConsoleScript().hash);
  return Response{200,
                  "text/html; charset=utf-8",
                  HtmlDocument(head, ""),
                  {{"Content-Security-Policy", policy},
                   {"Cross-Origin-Opener-Policy", "same-origin"},
                   {"Referrer-Policy", "same-origin"},
                   {"Cache-Control", "no-store"}}};
}

Route FileRoute(std::string_view path, const char* content_type, const WebAsset& (*asset)()) {
  const auto send = [=](Service& /*service*/, const Request& request) -> Result<Response> {
    const std::string tag = fmt::format("\"{}\"", asset().hash);
    const Fields headers = {{"ETag", tag}, {"Cache-Control", "no-cache"}};
    if (request.Header("if-none-match") == tag) return Response{304, "", std::string(), headers};
    return Response{200, content_type, std::string(asset().text), headers};
  };
  return {"GET", path, Permission::kPage, 0, send};
}

}  // namespace

void AddPageRoutes(std::vector<Route>& routes) {
  constexpr const char* kJavaScript = "text/javascript; charset=utf-8";
  routes.insert(routes.end(), {{"GET", "/", Permission::kPage, 0, SendPage},
                               FileRoute("/web/console.js", kJavaScript, ConsoleScript),
                               FileRoute("/web/libraries.js", kJavaScript, WebLibraries),
                               FileRoute("/web/style.css", "text/css; charset=utf-8", WebStyle),
                               FileRoute("/web/icon.svg", "image/svg+xml", WebIcon)});
}

std::string GraphPage(std::string_view graph_json) {
  const std::string head = fmt::format(
      R"(<meta http-equiv="Content-Security-Policy" content="{}; script-src '{}' '{}'; style-src '{}'">
<style>{}</style>)",
      kStrictPolicy, WebLibraries().hash, GraphFileScript().hash, WebStyle().hash, WebStyle().text);
  // Only a "<" can end a script element, and JSON has one only inside a string.
  const std::string data = ReplaceAll(graph_json, "<", "\\u003c");
  return HtmlDocument(head, fmt::format(R"(<script type="application/json" id="graph">{}</script>
<script>{}</script>
<script type="module">{}</script>)",
                                        data, WebLibraries().text, GraphFileScript().text));
}

}  // namespace tidegate::api
