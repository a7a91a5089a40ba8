#include "api/web/graph_page.h"

#include <fmt/core.h>

#include "api/web/assets.h"
#include "core/text.h"

namespace tidegate::api {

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
