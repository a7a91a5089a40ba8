#include "cli/output.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <set>
#include <span>

#include "core/file.h"
#include "core/interpreter.h"
#include "core/text.h"
#include "core/unicode.h"
#include "gate/candidate.h"

namespace tidegate::cli {
namespace {

constexpr std::size_t kMostRowsInFull = 10;
/// A registry that is down fails every package in the same way.
constexpr std::size_t kMostRowsOfOneCause = 3;
constexpr std::size_t kMostOutputLines = 15;

std::string DescribeFinding(const Finding& finding, const std::string& next_step) {
  std::string text =
      fmt::format("  {}{}: {}\n", NameOf(finding.rule),
                  finding.IsObserved() ? " (would need review)" : "", Printable(finding.message));
  const std::vector<std::string_view> lines = Words(finding.output, "\r\n");
  for (const auto line : std::span(lines).last(std::min(lines.size(), kMostOutputLines))) {
    text += fmt::format("    | {}\n", Printable(line));
  }
  if (!next_step.empty()) text += fmt::format("    next: {}\n", Printable(next_step));
  return text;
}

std::string DescribeRow(const Subject& subject, const ReportRow& row) {
  std::string text = fmt::format("{} {}", NameOf(row.verdict()), Printable(subject.ToString()));
  if (!row.via.empty()) text += fmt::format(" (via {})", Printable(Join(row.via, " > ")));
  text += "\n";
  for (const Finding& finding : row.findings)
    text += DescribeFinding(finding, row.NextStepFor(finding));
  return text;
}

/// The rows that have findings. A question about a whole index, on which many packages wait, is
/// one.
Report WithIndexesApart(const Report& report) {
  Report apart;
  for (const auto& [subject, row] : report.rows()) {
    if (row.findings.empty()) continue;
    std::vector<Finding> own;
    for (const Finding& finding : row.findings) {
      if (finding.review && finding.review->name == kUndatedIndex &&
          subject.name != kUndatedIndex) {
        apart.Add({subject.ecosystem, kUndatedIndex}, {finding});
      } else {
        own.push_back(finding);
      }
    }
    apart.Add(subject, own).via = row.via;
  }
  return apart;
}

std::string DescribeRows(const Report& report, Verdict verdict) {
  std::string text;
  for (const auto& [subject, row] : report.rows()) {
    if (row.verdict() == verdict) text += DescribeRow(subject, row);
  }
  return text;
}

/// For more rows than anyone would read: a line for each rule, with the nearest packages.
std::string DescribeByRule(const Report& report, Verdict verdict) {
  std::map<Rule, std::vector<std::string>> by_rule;
  for (const Subject& subject : report.MostUrgentFirst()) {
    const ReportRow& row = report.rows().at(subject);
    if (row.verdict() != verdict) continue;
    std::set<Rule> rules;
    for (const Finding& finding : row.findings) {
      if (finding.verdict == verdict && rules.insert(finding.rule).second)
        by_rule[finding.rule].push_back(subject.ToString());
    }
  }
  std::string text =
      fmt::format("{} {}\n", NameOf(verdict), Count(report.Count(verdict), "package"));
  for (const auto& [rule, subjects] : by_rule) {
    text += fmt::format("  {} ({}): {}\n", NameOf(rule), subjects.size(),
                        Printable(FirstFew(subjects)));
  }
  return text;
}

bool HasMany(const Report& report, Verdict verdict) {
  return report.Count(verdict) > kMostRowsInFull;
}

std::string DescribeRowsOrRules(const Report& report, Verdict verdict) {
  return HasMany(report, verdict) ? DescribeByRule(report, verdict) : DescribeRows(report, verdict);
}

/// The one command that goes on from a summary.
std::string NextAfterSummary(const Report& report) {
  if (HasMany(report, Verdict::kReview) && report.verdict() == Verdict::kReview) {
    return "next: decide each with `tidegate review`; or, for a project that you already use, show "
           "and approve them all with `tidegate review baseline`\n";
  }
  const bool is_cut = HasMany(report, Verdict::kDeny) || HasMany(report, Verdict::kReview) ||
                      HasMany(report, Verdict::kWarn);
  return is_cut ? "For each package's reason and next step, add --json.\n" : "";
}

std::string DescribeErrorRows(const Report& report) {
  std::string text;
  std::size_t shown = 0;
  std::map<std::string, std::size_t> count_by_next_step;
  for (const auto& [subject, row] : report.rows()) {
    if (row.verdict() != Verdict::kError || shown == kMostRowsInFull) continue;
    const Finding& first = row.findings.front();
    if (row.findings.size() == 1 && first.rule == Rule::kCouldNotCheck &&
        ++count_by_next_step[first.next_step] > kMostRowsOfOneCause) {
      continue;
    }
    text += DescribeRow(subject, row);
    ++shown;
  }
  const std::size_t left_out = report.Count(Verdict::kError) - shown;
  if (left_out == 0) return text;
  return text + fmt::format("error in {} more; --json lists them all\n", left_out);
}

std::atomic<bool>& PassingLineIsShown() {
  static std::atomic<bool> is_shown = false;
  return is_shown;
}

}  // namespace

void ShowPassingLine(std::string_view text) {
  PrintToStderr(text);
  PassingLineIsShown() = true;
}

void ClearPassingLine() {
  if (PassingLineIsShown().exchange(false)) std::ignore = WriteAll(STDERR_FILENO, "\r\x1b[K");
}

Status PrintToStdout(std::string_view text) {
  ClearPassingLine();
  return WriteAll(STDOUT_FILENO, text).While("standard output");
}

void PrintToStderr(std::string_view text) {
  ClearPassingLine();
  std::ignore = WriteAll(STDERR_FILENO, text);
}

std::string Table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], Printable(row[i]).size());
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += fmt::format("{:{}}", Printable(row[i]), widths[i] + 2);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string Describe(const Report& report) {
  const Report rows = WithIndexesApart(report);
  std::string text = DescribeRowsOrRules(rows, Verdict::kDeny) + DescribeErrorRows(rows) +
                     DescribeRowsOrRules(rows, Verdict::kReview) +
                     DescribeRowsOrRules(rows, Verdict::kWarn);
  for (const Interpreter* interpreter : kInterpreters) {
    const auto found = report.runtimes.find(interpreter->name);
    if (found == report.runtimes.end() || found->second.reason.empty()) continue;
    const auto& [version, source, reason] = found->second;
    text +=
        Printable(fmt::format("{} {} from {}: {}.", interpreter->title, version, source, reason));
    text += "\n";
  }
  for (const std::string& note : report.notes()) text += Printable(note) + "\n";
  if (const std::optional<Error>& error = report.error()) {
    text += fmt::format("error: {}\n", Printable(error->message()));
    if (!error->hint().empty()) text += fmt::format("  next: {}\n", Printable(error->hint()));
  }
  return text + NextAfterSummary(rows);
}

std::string DescribeEach(const Report& report) {
  const Report rows = WithIndexesApart(report);
  std::string text;
  for (const auto& [subject, row] : rows.rows()) {
    text += Printable(subject.ToString()) + "\n";
    for (const Finding& finding : row.findings) text += DescribeFinding(finding, "");
  }
  return text;
}

std::string DescribeAllowed(const Report& report) {
  constexpr std::size_t kMostAllowedRows = 20;
  std::vector<std::vector<std::string>> rows;
  for (const auto& [subject, row] : report.rows()) {
    if (row.findings.empty() && row.via.empty()) rows.push_back({"allow " + subject.ToString()});
  }
  return rows.size() > kMostAllowedRows ? "" : Table(rows);
}

std::string Summarize(const Report& report) {
  std::vector<std::string> counts;
  for (const auto& [verdict, words] : {std::pair(Verdict::kDeny, "denied"),
                                       {Verdict::kError, "not checked"},
                                       {Verdict::kReview, "to review"},
                                       {Verdict::kWarn, "allowed with warnings"},
                                       {Verdict::kAllow, "allowed"}}) {
    if (const std::size_t count = report.Count(verdict))
      counts.push_back(fmt::format("{} {}", count, words));
  }
  const std::vector<std::string> feeds = report.feeds_used.value_or(std::vector<std::string>());
  return fmt::format(
      "{}{}{}. Used the built-in lists {}.\n", Count(report.rows().size(), "package"),
      counts.empty() ? "" : ": ", Join(counts, ", "),
      feeds.empty() ? "alone; `tidegate feeds` adds advisories" : "and " + Join(feeds, ", "));
}

void TerminalProgress::Note(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  PrintToStderr(Printable(message) + "\n");
}

void TerminalProgress::Advance(std::string_view step, std::size_t done, std::size_t total) {
  static const bool is_terminal = isatty(STDERR_FILENO) == 1;
  const std::scoped_lock lock(mutex_);
  if (done >= total) return ClearPassingLine();
  const auto now = std::chrono::steady_clock::now();
  if (now - last_shown_ < std::chrono::milliseconds(is_terminal ? 100 : 2000)) return;
  last_shown_ = now;
  const std::string line = fmt::format("{}: {} of {}", step, done, total);
  is_terminal ? ShowPassingLine(line) : PrintToStderr(line + "\n");
}

}  // namespace tidegate::cli
