#include "cli/trust/overview.h"

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include "cli/output.h"
#include "core/text.h"
#include "core/unicode.h"
#include "trustgraph/analysis.h"
#include "trustgraph/render/drawings.h"

namespace tidegate::cli {
namespace {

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

}  // namespace

std::string OverviewOf(const trust::Graph& graph) {
  return Overview(graph).Write();
}

}  // namespace tidegate::cli
