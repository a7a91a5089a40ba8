#include <algorithm>
#include <memory>

#include "api/web/graph_page.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/trust/graph_source.h"
#include "cli/trust/overview.h"
#include "trustgraph/graph_json.h"
#include "trustgraph/render/diff_text.h"
#include "trustgraph/render/drawings.h"
#include "trustgraph/sbom.h"

namespace tidegate::cli {
namespace {

struct GraphOptions {
  PackageArguments packages;
  std::string format;
  std::int64_t depth = 0;
  bool with_runtime = false;
};

struct DiffOptions {
  /// Its arguments stay empty.
  PackageArguments selection;
  std::string from;
  std::string to;
  std::string format;
};

struct SbomOptions {
  PackageArguments packages;
  std::string format = "cyclonedx";
};

std::string Render(const trust::Graph& graph, std::string_view format,
                   const GraphOptions& options) {
  const trust::DrawingOptions drawing{static_cast<std::size_t>(options.depth),
                                      options.with_runtime};
  if (format == "json") return ToJson(graph).Pretty();
  if (format == "dot") return DotOf(graph, drawing);
  if (format == "html") return api::GraphPage(ToJson(graph).Compact());
  // The overview comes last, so that it is what stays on the screen.
  return TreeOf(graph, drawing) + OverviewOf(graph);
}

Result<int> RunGraph(Invocation& invocation, const GraphOptions& options) {
  const std::string format = TRY(invocation.ChooseFormat(options.format, "tree"));
  const trust::Graph graph = TRY(LoadGraph(invocation, options.packages, options.with_runtime));
  TRY(PrintToStdout(Render(graph, format, options)));
  return ExitStatusOf(graph);
}

Result<trust::Graph> LoadSide(Invocation& invocation, PackageArguments arguments,
                              const std::string& side) {
  arguments.arguments = {side};
  trust::Graph graph = TRY(LoadGraph(invocation, arguments, false).While(side));
  // Two states of one project have the same name.
  if (!graph.origin.is_image()) graph.origin.name = side;
  return graph;
}

Result<int> RunDiff(Invocation& invocation, const DiffOptions& options) {
  const std::string format = TRY(invocation.ChooseFormat(options.format, "text"));
  const trust::Graph from = TRY(LoadSide(invocation, options.selection, options.from));
  const trust::Graph to = TRY(LoadSide(invocation, options.selection, options.to));
  const trust::Diff diff = Compare(from, to);
  if (format == "json") {
    TRY(PrintToStdout(ToJson(diff).Pretty()));
  } else {
    TRY(PrintToStdout(format == "markdown" ? MarkdownOf(diff) : TextOf(diff)));
  }
  return std::max(ExitStatusOf(from), ExitStatusOf(to));
}

/// What blocks the packages of a project, and so stands in the way of a whole list of them.
Report ObstaclesIn(const trust::Graph& graph) {
  Report report;
  for (const trust::Package& package : graph.packages) {
    for (const trust::StatedFinding& finding : package.findings) {
      if (!Blocks(finding.verdict)) continue;
      report.Add(package.subject, {{RuleNamed(finding.rule).value_or(Rule::kCouldNotCheck),
                                    finding.verdict, finding.message}});
    }
  }
  report.Note(
      "No SBOM was written, since it might lack packages; `tidegate vet` gives next steps.");
  return report;
}

Result<int> RunSbom(Invocation& invocation, const SbomOptions& options) {
  const trust::Graph graph = TRY(LoadGraph(invocation, options.packages, true));
  if (!graph.origin.is_image() && (!graph.is_whole || ExitStatusOf(graph) != 0))
    return invocation.Conclude(ObstaclesIn(graph));
  for (const std::string& note : graph.notes) invocation.progress().Note(note);
  if (Blocks(graph.verdict())) {
    invocation.progress().Note(
        "The gate blocks some of these packages; `tidegate graph` shows which.");
  }
  TRY(PrintToStdout((options.format == "spdx" ? SpdxOf(graph) : CycloneDxOf(graph)).Pretty()));
  return 0;
}

constexpr const char* kTargetHelp =
    "An image, a project or its lockfile, or specs; by default this folder";

void AddGraphCommand(CommandSpec root) {
  const auto options = std::make_shared<GraphOptions>();
  CommandSpec graph = root.Subcommand("graph", "Show the packages and people that are trusted");
  graph.Arguments("IMAGE|PROJECT", options->packages.arguments, kTargetHelp)
      .Choice("--format", options->format, {"tree", "json", "dot", "html"}, "By default tree")
      .Number("--depth", "N", options->depth, 1, "Show only this many levels of the tree")
      .Flag("--runtime", options->with_runtime, "Draw the runtime's Debian packages too")
      .Does([options](Invocation& invocation) { return RunGraph(invocation, *options); });
  options->packages.AddSelectionTo(graph);
}

void AddDiffCommand(CommandSpec root) {
  const auto options = std::make_shared<DiffOptions>();
  CommandSpec diff = root.Subcommand("diff", "Show what is trusted in B and was not in A");
  diff.Argument("A", options->from, "An image, a project or its lockfile, or a spec")
      .Argument("B", options->to, "The same, after the change")
      .Choice("--format", options->format, {"text", "json", "markdown"}, "By default text")
      .Does([options](Invocation& invocation) { return RunDiff(invocation, *options); });
  options->selection.AddSelectionTo(diff);
}

void AddSbomCommand(CommandSpec root) {
  const auto options = std::make_shared<SbomOptions>();
  CommandSpec sbom = root.Subcommand("sbom", "Write a bill of materials, with the runtime");
  sbom.Arguments("IMAGE|PROJECT", options->packages.arguments, kTargetHelp)
      .Choice("--format", options->format, {"cyclonedx", "spdx"}, "By default cyclonedx")
      .Does([options](Invocation& invocation) { return RunSbom(invocation, *options); });
  options->packages.AddSelectionTo(sbom);
}

}  // namespace

void AddTrustCommands(CommandSpec root) {
  AddGraphCommand(root);
  AddDiffCommand(root);
  AddSbomCommand(root);
}

}  // namespace tidegate::cli
