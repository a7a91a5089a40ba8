#pragma once

#include <string>
#include <string_view>

namespace tidegate::api {

/// A compiled-in file of the web page.
struct WebAsset {
  explicit WebAsset(std::string_view its_text);

  std::string_view text;
  /// "sha256-BASE64", as both a Content-Security-Policy and an integrity attribute spell it.
  std::string hash;
};

/// Each is hashed on first use.
const WebAsset& WebLibraries();
const WebAsset& WebStyle();
const WebAsset& GraphFileScript();
const WebAsset& ConsoleScript();
const WebAsset& WebIcon();

/// What the served page and the graph file both forbid: all that they do not go on to allow, and
/// every way of turning a string into markup or code.
inline constexpr std::string_view kStrictPolicy =
    "default-src 'none'; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

/// An HTML document around trusted markup.
std::string HtmlDocument(std::string_view head, std::string_view body);

}  // namespace tidegate::api
