#include "workflow/run/text_diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <span>
#include <vector>

namespace tidegate {
namespace {

constexpr std::ptrdiff_t kContextLines = 3;
/// The search takes memory in the square of this. Past it, the lines are simply replaced.
constexpr int kMaxEdits = 4000;

using Lines = std::vector<std::string_view>;

struct DiffLine {
  /// ' ', '-' or '+'.
  char mark;
  std::string_view text;

  bool IsChange() const { return mark != ' '; }
};

/// Each keeps its newline, so that a last line without one differs from the same line with one.
Lines LinesOf(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

/// For one number of edits, how far into the old lines each diagonal gets. A diagonal is the number
/// of old lines passed less the number of new ones.
struct Frontier {
  int ReachOf(int diagonal) const { return reach[(diagonal + std::ssize(reach) - 1) / 2]; }
  /// The diagonal from which one more edit gets furthest on `next`.
  int BestStartFor(int next) const {
    if (std::abs(next) == std::ssize(reach)) return next < 0 ? next + 1 : next - 1;
    return ReachOf(next - 1) < ReachOf(next + 1) ? next + 1 : next - 1;
  }
  /// Where that edit lands. A removal passes an old line, and an addition does not.
  int LandingOn(int next) const {
    const int start = BestStartFor(next);
    return ReachOf(start) + (start < next ? 1 : 0);
  }

  std::vector<int> reach;
};

/// Myers' greedy search. Gives the frontiers before the one that reaches the end, or nothing.
std::optional<std::vector<Frontier>> SearchEdits(const Lines& before, const Lines& after) {
  std::vector<Frontier> frontiers;
  for (int edits = 0; edits <= kMaxEdits; ++edits) {
    Frontier next;
    for (int diagonal = -edits; diagonal <= edits; diagonal += 2) {
      int x = edits == 0 ? 0 : frontiers.back().LandingOn(diagonal);
      while (x < std::ssize(before) && x - diagonal < std::ssize(after) &&
             before[x] == after[x - diagonal]) {
        ++x;
      }
      if (x == std::ssize(before) && x - diagonal == std::ssize(after)) return frontiers;
      next.reach.push_back(x);
    }
    frontiers.push_back(std::move(next));
  }
  return std::nullopt;
}

void AddEdits(const Lines& before, const Lines& after, std::vector<DiffLine>& script) {
  const std::optional<std::vector<Frontier>> frontiers = SearchEdits(before, after);
  if (!frontiers) {
    for (const std::string_view line : before) script.push_back({'-', line});
    for (const std::string_view line : after) script.push_back({'+', line});
    return;
  }
  std::vector<DiffLine> backwards;
  int x = static_cast<int>(before.size());
  int diagonal = x - static_cast<int>(after.size());
  for (std::size_t edits = frontiers->size(); edits-- > 0;) {
    const Frontier& frontier = (*frontiers)[edits];
    while (x > frontier.LandingOn(diagonal)) backwards.push_back({' ', before[--x]});
    const int start = frontier.BestStartFor(diagonal);
    x = frontier.ReachOf(start);
    backwards.push_back(start < diagonal ? DiffLine{'-', before[x]}
                                         : DiffLine{'+', after[x - start]});
    diagonal = start;
  }
  while (x > 0) backwards.push_back({' ', before[--x]});
  script.insert(script.end(), backwards.rbegin(), backwards.rend());
}

std::vector<DiffLine> EditScript(const Lines& before, const Lines& after) {
  const auto [old_start, new_start] = std::ranges::mismatch(before, after);
  const auto [old_end, new_end] =
      std::mismatch(before.rbegin(), std::make_reverse_iterator(old_start), after.rbegin(),
                    std::make_reverse_iterator(new_start));
  std::vector<DiffLine> script;
  for (const std::string_view line : std::span(before.begin(), old_start)) {
    script.push_back({' ', line});
  }
  AddEdits({old_start, old_end.base()}, {new_start, new_end.base()}, script);
  for (const std::string_view line : std::span(old_end.base(), before.end())) {
    script.push_back({' ', line});
  }
  // Readers expect each run of changes to begin with its removals.
  for (auto run = script.begin(); run != script.end();) {
    run = std::ranges::find_if(run, script.end(), &DiffLine::IsChange);
    const auto end = std::ranges::find_if_not(run, script.end(), &DiffLine::IsChange);
    std::stable_partition(run, end, [](const DiffLine& line) { return line.mark == '-'; });
    run = end;
  }
  return script;
}

/// Counts the lines of each side as hunks pass.
class HunkWriter {
 public:
  void Skip(std::ptrdiff_t unchanged_lines) {
    old_lines_ += unchanged_lines;
    new_lines_ += unchanged_lines;
  }
  void Write(std::span<const DiffLine> hunk) {
    const auto range = [&](std::ptrdiff_t& passed, char other_side) {
      const std::ptrdiff_t count =
          std::ssize(hunk) - std::ranges::count(hunk, other_side, &DiffLine::mark);
      const std::ptrdiff_t first = count == 0 ? passed : passed + 1;
      passed += count;
      return fmt::format("{},{}", first, count);
    };
    text_ += fmt::format("@@ -{} +{} @@\n", range(old_lines_, '+'), range(new_lines_, '-'));
    for (const DiffLine& line : hunk) {
      text_ += line.mark;
      text_ += line.text;
      if (!line.text.ends_with('\n')) text_ += "\n\\ No newline at end of file\n";
    }
  }
  std::string Take() && { return std::move(text_); }

 private:
  std::string text_;
  std::ptrdiff_t old_lines_ = 0;
  std::ptrdiff_t new_lines_ = 0;
};

}  // namespace

std::string UnifiedHunks(std::string_view before, std::string_view after) {
  const std::vector<DiffLine> script = EditScript(LinesOf(before), LinesOf(after));
  const auto next_change = [&](auto from) {
    return std::ranges::find_if(from, script.end(), &DiffLine::IsChange);
  };
  HunkWriter writer;
  auto written = script.begin();
  for (auto change = next_change(written); change != script.end();) {
    const auto start = change - std::min(kContextLines, change - written);
    auto end = change;
    while (change != script.end() && change - end <= 2 * kContextLines) {
      end = change + 1;
      change = next_change(end);
    }
    end += std::min(kContextLines, script.end() - end);
    writer.Skip(start - written);
    writer.Write({start, end});
    written = end;
  }
  return std::move(writer).Take();
}

}  // namespace tidegate
