#include "api/web/assets.h"

#include <fmt/core.h>

#include "core/digest.h"
#include "core/embedded.h"

namespace tidegate::api {

WebAsset::WebAsset(std::string_view its_text)
    : text(its_text), hash("sha256-" + Hash::Of(HashAlgorithm::kSha256, its_text).Base64()) {}

const WebAsset& WebLibraries() {
  static const WebAsset asset(EMBEDDED_FILE(web_libraries_js));
  return asset;
}

const WebAsset& WebStyle() {
  static const WebAsset asset(EMBEDDED_FILE(web_style_css));
  return asset;
}

const WebAsset& GraphFileScript() {
  static const WebAsset asset(EMBEDDED_FILE(web_graph_file_js));
  return asset;
}

const WebAsset& ConsoleScript() {
  static const WebAsset asset(EMBEDDED_FILE(web_console_js));
  return asset;
}

const WebAsset& WebIcon() {
  static const WebAsset asset(EMBEDDED_FILE(web_icon_svg));
  return asset;
}

std::string HtmlDocument(std::string_view head, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>tidegate</title>
{}
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
{}
</body>
</html>
)",
                     head, body);
}

}  // namespace tidegate::api
