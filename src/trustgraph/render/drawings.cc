#include "trustgraph/render/drawings.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <set>

#include "core/text.h"
#include "core/unicode.h"
#include "trustgraph/analysis.h"

namespace tidegate::trust {
namespace {

/// A longer chain starts again at the margin, which bounds both the lines and the recursion.
constexpr std::size_t kDeepestBranch = 32;
constexpr std::size_t kMostNamedElsewhere = 6;

class TreeWriter {
 public:
  TreeWriter(const Graph& graph, const DrawingOptions& options)
      : graph_(graph),
        options_(options),
        label_(graph),
        is_placed_(graph.packages.size()),
        children_(graph.packages.size()),
        below_(graph.packages.size()) {}

  std::string Write() && {
    text_ = Printable(graph_.origin.name) + "\n";
    WriteBranches(Plant([](const Package& each) { return each.is_direct; }), "", "", 1);
    WriteSection(graph_.knows_edges ? "Reached from no direct dependency" : "Packages",
                 Plant([](const Package& each) { return !each.is_runtime; }));
    if (options_.with_runtime) WriteSection("Runtime", Plant([](const Package&) { return true; }));
    for (; !continued_.empty(); continued_.pop_front()) {
      text_ += fmt::format("\n{} (continued)\n", Name(continued_.front()));
      WriteBelow(continued_.front(), "", 1);
    }
    return std::move(text_);
  }

 private:
  /// Takes the packages that have no place yet and that `is_root` as roots, and gives all that they
  /// lead to its place, breadth first.
  Nodes Plant(bool (*is_root)(const Package&)) {
    Nodes roots;
    for (std::size_t i = 0; i < graph_.packages.size(); ++i) {
      if (is_placed_[i] || !is_root(graph_.packages[i])) continue;
      is_placed_[i] = true;
      roots.push_back(i);
    }
    Nodes order = roots;
    for (std::size_t next = 0; next < order.size();) {
      const std::size_t parent = order[next++];
      for (const std::size_t child : graph_.packages[parent].dependencies) {
        if (is_placed_[child]) continue;
        is_placed_[child] = true;
        children_[parent].push_back(child);
        order.push_back(child);
      }
    }
    for (; !order.empty(); order.pop_back()) {
      for (const std::size_t child : children_[order.back()])
        below_[order.back()] += below_[child] + 1;
    }
    return roots;
  }

  std::string Name(std::size_t node) const { return Printable(label_(graph_.packages[node])); }

  void WriteSection(std::string_view title, const Nodes& roots) {
    if (roots.empty()) return;
    text_ += fmt::format("\n{}\n", title);
    WriteBranches(roots, "", "", 1);
  }

  /// `last_line`, unless it is empty, ends the list.
  void WriteBranches(const Nodes& nodes, const std::string& last_line, const std::string& margin,
                     std::size_t depth) {
    for (const std::size_t node : nodes) {
      const bool is_last = node == nodes.back() && last_line.empty();
      text_ += fmt::format("{}{} {}", margin, is_last ? "└─" : "├─", Name(node));
      for (const std::string& mark : MarksOf(graph_.packages[node]))
        text_ += fmt::format(" [{}]", Printable(mark));
      if (depth == options_.depth) {
        text_ += below_[node] == 0 ? "\n" : fmt::format(" (+{} below)\n", below_[node]);
      } else if (depth == kDeepestBranch && !graph_.packages[node].dependencies.empty()) {
        text_ += " (continued below)\n";
        continued_.push_back(node);
      } else {
        text_ += "\n";
        WriteBelow(node, margin + (is_last ? "   " : "│  "), depth + 1);
      }
    }
    if (!last_line.empty()) text_ += fmt::format("{}└─ {}\n", margin, last_line);
  }

  void WriteBelow(std::size_t node, const std::string& margin, std::size_t depth) {
    Nodes elsewhere;
    std::ranges::set_difference(graph_.packages[node].dependencies, children_[node],
                                std::back_inserter(elsewhere));
    std::vector<std::string> names;
    for (const std::size_t each : elsewhere) {
      if (names.size() == kMostNamedElsewhere) {
        names.push_back(fmt::format("{} more", elsewhere.size() - kMostNamedElsewhere));
        break;
      }
      names.push_back(Printable(graph_.packages[each].subject.name));
    }
    WriteBranches(children_[node], names.empty() ? "" : fmt::format("(also {})", Join(names, ", ")),
                  margin, depth);
  }

  const Graph& graph_;
  const DrawingOptions options_;
  const Labeller label_;
  std::vector<bool> is_placed_;
  /// Those of a package's dependencies that are drawn under it.
  Edges children_;
  std::vector<std::size_t> below_;
  std::deque<std::size_t> continued_;
  std::string text_;
};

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

std::vector<std::string> MarksOf(const Package& package) {
  std::vector<std::string> marks;
  std::set<std::string> rules;
  for (const StatedFinding& finding : package.findings) rules.insert(finding.rule);
  if (!rules.empty())
    marks.push_back(fmt::format("{}: {}", NameOf(package.verdict()), Join(rules, ", ")));
  if (!package.scripts.empty()) marks.emplace_back("install script");
  if (!package.binaries.empty()) marks.push_back(Count(package.binaries.size(), "native file"));
  if (package.is_bundled) marks.emplace_back("bundled");
  if (!package.approvals.empty()) marks.emplace_back("approved");
  return marks;
}

Labeller::Labeller(const Graph& graph) {
  std::set<Ecosystem> ecosystems;
  for (const Package& package : graph.packages) {
    if (!package.is_runtime) ecosystems.insert(package.subject.ecosystem);
  }
  is_mixed_ = ecosystems.size() > 1;
}

std::string Labeller::operator()(const Package& package) const {
  const std::string id = package.Id();
  return is_mixed_ || package.is_runtime ? id : std::string(Cut(id, ":").second);
}

std::string TreeOf(const Graph& graph, const DrawingOptions& options) {
  DrawingOptions bounded = options;
  bounded.depth = std::min(options.depth, kDeepestBranch);
  return TreeWriter(graph, bounded).Write();
}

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
