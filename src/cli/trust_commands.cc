#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "api/web/pages.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/package_arguments.h"
#include "core/text.h"
#include "core/unicode.h"
#include "ecosystems/plugin.h"
#include "trustgraph/analysis.h"
#include "trustgraph/graph.h"
#include "trustgraph/graph_json.h"
#include "trustgraph/render/diff_text.h"
#include "trustgraph/render/drawings.h"
#include "trustgraph/sbom/sbom.h"
#include "workflow/graph.h"
#include "workflow/inspect/code_changes.h"

namespace tidegate::cli {
namespace {

/// The graph of an image, a project or specs. What names a file or folder is a project, even if it
/// is a tag too.
Result<trust::Graph> LoadGraph(Invocation& invocation, const PackageArguments& arguments,
                               bool always_runtime) {
  Context& context = *TRY(invocation.OpenContext());
  const std::vector<std::string>& given = arguments.arguments;
  if (given.size() != 1 || Exists(given.front()) || LooksLikeSpec(given.front())) {
    const PackageSource source = TRY(arguments.Source());
    return GraphOfProject(context, source, {TRY(arguments.Omit()), always_runtime});
  }
  Result<trust::Graph> graph = GraphOfImage(context, given.front());
  if (graph.FailedWith(Code::kBadInput)) {
    return Error(Code::kBadInput, "there is no such file or folder, and {}",
                 graph.error().message())
        .Hint(graph.error().hint());
  }
  if (graph && (!arguments.omit.empty() || arguments.SelectsPythonParts())) {
    return Error(Code::kBadInput, "--omit, --group, --extra and --package are for projects")
        .Hint("an image holds what its build selected");
  }
  return graph;
}

/// These commands show findings and leave enforcing them to `vet`, so their status is 0 unless a
/// package could not be checked.
int ExitStatusOf(const trust::Graph& graph) {
  constexpr int kCouldNotCheck = 4;
  const bool is_unchecked =
      std::ranges::count(graph.packages, Verdict::kError, &trust::Package::verdict) > 0;
  return is_unchecked ? kCouldNotCheck : 0;
}

using Rows = std::vector<std::vector<std::string>>;
using trust::Package;
using trust::People;

constexpr std::size_t kMostRanked = 8;
constexpr std::size_t kMostListed = 20;

std::string Shortened(const std::string& text, std::size_t most_characters) {
  const std::u32string characters = DecodeUtf8(text);
  if (characters.size() <= most_characters) return text;
  return EncodeUtf8(characters.substr(0, most_characters)) + "...";
}

std::string CountPeople(std::size_t number) {
  return fmt::format("{} {}", number, number == 1 ? "person" : "people");
}

std::string Section(std::string_view title, Rows rows, std::size_t most) {
  if (rows.empty()) return "";
  const std::size_t left_out = rows.size() - std::min(rows.size(), most);
  rows.resize(rows.size() - left_out);
  for (std::vector<std::string>& row : rows) row.insert(row.begin(), "");
  return fmt::format("\n{}\n{}{}", title, Table(rows),
                     left_out == 0 ? "" : fmt::format("  and {} more\n", left_out));
}

class Overview {
 public:
  explicit Overview(const trust::Graph& graph)
      : graph_(graph), analysis_(trust::Analysis::Of(graph)), label_(graph) {}

  std::string Write() const {
    std::string text =
        Section("People, by how much of the graph they can change", PeopleRows(), kMostRanked);
    text += Section("Direct dependencies, by what they alone bring in", DirectRows(), kMostRanked);
    text += Section("Native files", BinaryRows(), kMostRanked);
    text += Section("Install scripts", ScriptRows(), kMostListed);
    text += Section("Approvals", ApprovalRows(), kMostListed);
    text += Section("Findings", FindingRows(), kMostListed);
    text += "\n" + Totals();
    for (const std::string& note : graph_.notes) text += Printable(note) + "\n";
    return text;
  }

 private:
  Rows PeopleRows() const {
    Rows rows;
    for (const trust::Person& person : analysis_.people) {
      rows.push_back(
          {Shortened(person.name, 40), Count(person.packages.size(), "package"),
           graph_.knows_edges ? fmt::format("{} with their dependants", person.reach) : "",
           person.source == People::Source::kArchive ? "(as the archive declares)" : ""});
    }
    return rows;
  }

  Rows DirectRows() const {
    Rows rows;
    for (const trust::Share& share : analysis_.direct) {
      std::string people = CountPeople(share.people_alone);
      if (share.alone_with_unknown_people > 0)
        people = share.people_alone == 0 ? "people unknown" : fmt::format("at least {}", people);
      rows.push_back(
          {label_(graph_.packages[share.package]),
           fmt::format("{} of its {}", share.alone.size(), Count(share.total, "package")), people});
    }
    return rows;
  }

  Rows BinaryRows() const {
    std::multimap<std::size_t, const Package*, std::greater<>> by_count;
    for (const Package& package : graph_.packages) {
      if (!package.binaries.empty()) by_count.emplace(package.binaries.size(), &package);
    }
    Rows rows;
    for (const auto& [count, package] : by_count) {
      rows.push_back(
          {label_(*package), Shortened(package->binaries.front().path, 70) +
                                 (count == 1 ? "" : fmt::format(" and {} more", count - 1))});
    }
    return rows;
  }

  Rows ScriptRows() const {
    Rows rows;
    for (const Package& package : graph_.packages) {
      for (const auto& [event, command] : package.scripts) {
        rows.push_back({label_(package), package.script_evidence ? "ran, watched" : "not run",
                        fmt::format("{}: {}", event, Shortened(command, 200))});
      }
    }
    return rows;
  }

  Rows ApprovalRows() const {
    Rows rows;
    for (const Package& package : graph_.packages) {
      for (const Decision& decision : package.approvals) {
        rows.push_back({label_(package), decision.key.rule,
                        fmt::format("{}: {}", decision.by, Shortened(decision.reason, 100))});
      }
    }
    return rows;
  }

  Rows FindingRows() const {
    std::multimap<Verdict, std::vector<std::string>, std::greater<>> by_verdict;
    for (const Package& package : graph_.packages) {
      for (const trust::StatedFinding& finding : package.findings) {
        by_verdict.insert({finding.verdict,
                           {std::string(NameOf(finding.verdict)), label_(package),
                            fmt::format("{}: {}", finding.rule, Shortened(finding.message, 120))}});
      }
    }
    Rows rows;
    for (auto& [verdict, row] : by_verdict) rows.push_back(std::move(row));
    return rows;
  }

  std::string Totals() const {
    const trust::Summary& summary = analysis_.summary;
    std::string text = fmt::format("{} trusts {}", Printable(graph_.origin.name),
                                   Count(summary.packages, "package"));
    if (graph_.knows_edges) text += fmt::format(" ({} direct)", summary.direct);
    if (summary.people) {
      text += fmt::format(" and {}{}", summary.with_unknown_people > 0 ? "at least " : "",
                          CountPeople(*summary.people));
    } else if (summary.packages > 0) {
      text += " and an unknown number of people";
    }
    if (summary.runtime_packages > 0)
      text += ", on a runtime of " + Count(summary.runtime_packages, "Debian package");
    text += fmt::format(".\nWith install scripts: {}. With native files: {}. With findings: {}.",
                        summary.with_scripts, summary.with_binaries, summary.with_findings);
    if (summary.blocked > 0) text += fmt::format(" Blocked: {}.", summary.blocked);
    if (summary.not_examined > 0)
      text += fmt::format(" Not examined, so not counted: {}.", summary.not_examined);
    if (const std::size_t unnamed = summary.with_declared_people + summary.with_unknown_people) {
      text += fmt::format(
          "\nThe registry names no people for {}. Declared in the archive, unverified: {}. "
          "Unknown: {}.",
          Count(unnamed, "package"), summary.with_declared_people, summary.with_unknown_people);
    }
    return text + "\n";
  }

  const trust::Graph& graph_;
  const trust::Analysis analysis_;
  const trust::Labeller label_;
};

/// What a reviewer should take from a graph, on about one screen.
std::string OverviewOf(const trust::Graph& graph) {
  return Overview(graph).Write();
}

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
  bool shows_code = false;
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
  trust::Diff diff = Compare(from, to);
  const bool are_specs = LooksLikeSpec(options.from) && LooksLikeSpec(options.to);
  TRY(AddCodeChanges(*TRY(invocation.OpenContext()), from, to, options.shows_code || are_specs,
                     diff));
  if (format == "json") {
    TRY(PrintToStdout(ToJson(diff).Pretty()));
  } else {
    TRY(PrintToStdout(format == "markdown" ? MarkdownOf(diff) : TextOf(diff, options.shows_code)));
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
      .Flag("--code", options->shows_code, "Show all the changed code of each updated package")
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
