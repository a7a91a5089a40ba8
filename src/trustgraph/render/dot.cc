#include "core/text.h"
#include "core/unicode.h"
#include "trustgraph/render/drawings.h"

namespace tidegate::trust {
namespace {

/// Within quotes, Graphviz still reads backslash sequences such as \N, and HTML's entities.
std::string DotText(std::string_view text) {
  const std::string line = Printable(fmt::format("{:.300}", WithValidUtf8(std::string(text))));
  return ReplaceAll(ReplaceAll(ReplaceAll(line, "\\", "\\\\"), "\"", "\\\""), "&", "&amp;");
}

std::string_view FillOf(const Package& package) {
  if (Blocks(package.verdict())) return "#f8b4b4";
  if (!package.findings.empty()) return "#fde68a";
  if (!package.scripts.empty() || !package.binaries.empty()) return "#bfdbfe";
  return package.is_runtime ? "#e5e7eb" : "white";
}

}  // namespace

std::string DotOf(const Graph& graph, const DrawingOptions& options) {
  std::string text = fmt::format(
      "digraph trust {{\n  rankdir=LR\n"
      "  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\"]\n"
      "  edge [color=\"#6b7280\"]\n"
      "  subject [label=\"{}\", shape=folder, fillcolor=\"#e5e7eb\"]\n",
      DotText(graph.origin.name));
  const Labeller label(graph);
  const auto is_drawn = [&](std::size_t i) {
    const Package& package = graph.packages[i];
    return options.with_runtime || !package.is_runtime || !package.findings.empty();
  };
  for (std::size_t i = 0; i < graph.packages.size(); ++i) {
    if (!is_drawn(i)) continue;
    const Package& package = graph.packages[i];
    std::vector<std::string> lines = {DotText(label(package))};
    for (const std::string& mark : MarksOf(package)) lines.push_back(DotText(mark));
    text += fmt::format("  p{} [label=\"{}\", fillcolor=\"{}\"]\n", i, Join(lines, "\\n"),
                        FillOf(package));
    if (package.is_direct) text += fmt::format("  subject -> p{}\n", i);
    for (const std::size_t to : package.dependencies) {
      if (is_drawn(to)) text += fmt::format("  p{} -> p{}\n", i, to);
    }
  }
  return text + "}\n";
}

}  // namespace tidegate::trust
