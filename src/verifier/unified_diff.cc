#include "verifier/unified_diff.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

/// git quotes an unusual name as C would, with octal escapes for what is not ASCII.
std::string UnquotedName(std::string_view name) {
  if (name.size() < 2 || !name.starts_with('"') || !name.ends_with('"')) return std::string(name);
  std::string plain;
  for (name = name.substr(1, name.size() - 2); !name.empty(); name.remove_prefix(1)) {
    if (name.front() != '\\' || name.size() == 1) {
      plain += name.front();
    } else if (const auto byte = ParseUnsigned(name.substr(1, 3), 8); byte && name.size() > 3) {
      plain += static_cast<char>(*byte);
      name.remove_prefix(3);
    } else {
      name.remove_prefix(1);
      plain += name.front() == 't' ? '\t' : name.front();
    }
  }
  return plain;
}

/// Empty for no file.
Result<std::string> PathInDiff(std::string_view name, bool has_prefix) {
  const std::string spelled = UnquotedName(Trim(Cut(name, "\t").first));
  if (spelled == "/dev/null") return "";
  const Result<std::string> path = CleanPath(has_prefix ? Cut(spelled, "/").second : spelled);
  if (path && !path->empty() && !spelled.starts_with('/') && !spelled.starts_with("../"))
    return *path;
  return Error(Code::kBadInput, "'{:.200}' is not a path inside the package", spelled);
}

/// A name may hold " b/" itself, but then the two are as a rule the same.
std::pair<std::string_view, std::string_view> CutGitHeader(std::string_view names) {
  std::size_t gap = names.size() / 2;
  if (names.size() < 3 || names[gap] != ' ' || BaseName(names.substr(0, gap)) != BaseName(names))
    gap = std::min(names.find(" b/"), names.find(" \"b/"));
  if (gap == std::string_view::npos) return Cut(names, " ");
  return {names.substr(0, gap), names.substr(gap + 1)};
}

/// The start and the length in "12,3" or "12".
std::optional<std::pair<std::size_t, std::size_t>> HunkRange(std::string_view text) {
  const auto [first, second] = Cut(text, ",");
  const std::optional<std::uint64_t> start = ParseUnsigned(first);
  const std::optional<std::uint64_t> length = second.empty() ? 1 : ParseUnsigned(second);
  if (!start || !length) return std::nullopt;
  return std::pair(*start, *length);
}

class DiffParser {
 public:
  explicit DiffParser(std::string_view text) : lines_(Split(text, "\n")) {
    if (!lines_.empty() && lines_.back().empty()) lines_.pop_back();
  }

  Result<std::vector<FileDiff>> Parse() && {
    while (next_ < lines_.size()) {
      if (Status read = ReadLine(lines_[next_++]); !read)
        return std::move(read).error().While(fmt::format("line {}", next_));
    }
    return std::move(diffs_);
  }

 private:
  bool NextStartsWith(std::string_view prefix) const {
    return next_ < lines_.size() && lines_[next_].starts_with(prefix);
  }

  Status ReadLine(std::string_view line) {
    if (Consume(line, "diff --git ")) {
      const auto [from, to] = CutGitHeader(Trim(line));
      diffs_.push_back({TRY(PathInDiff(from, true)), TRY(PathInDiff(to, true))});
      is_in_header_ = true;
      is_moved_ = false;
    } else if (NextStartsWith("+++ ") && Consume(line, "--- ")) {
      return ReadNames(line, lines_[next_++].substr(4));
    } else if (Consume(line, "@@ -")) {
      return ReadHunk(line);
    } else if (is_in_header_) {
      return ReadHeader(Trim(line), diffs_.back());
    } else if (!diffs_.empty() && line != "-- " && !Trim(line).empty() &&
               Contains("+- ", line.substr(0, 1))) {
      return Error(Code::kBadInput, "a hunk has more lines than its @@ line says");
    }
    return Ok{};
  }

  Status ReadNames(std::string_view from, std::string_view to) {
    if (!std::exchange(is_in_header_, false)) diffs_.emplace_back();
    FileDiff& diff = diffs_.back();
    const bool is_moved = std::exchange(is_moved_, false);
    diff.from = TRY(PathInDiff(from, true));
    diff.to = TRY(PathInDiff(to, true));
    if (diff.from.empty() && diff.to.empty()) return Error(Code::kBadInput, "it names no file");
    // Plain diff gives the name of the copy that it compared with.
    if (!is_moved && !diff.from.empty() && !diff.to.empty()) diff.from = diff.to;
    return Ok{};
  }

  Status ReadHeader(std::string_view line, FileDiff& diff) {
    if (line == "GIT binary patch") return Error(Code::kBadInput, "it has a binary patch");
    if (line.starts_with("deleted file mode ") && !diff.from.empty()) diff.to.clear();
    if (line.starts_with("new file mode ") && !diff.to.empty()) diff.from.clear();
    diff.is_copy = diff.is_copy || line.starts_with("copy from ");
    if (Consume(line, "new file mode ") || Consume(line, "new mode ")) {
      const std::uint64_t mode = ParseUnsigned(line, 8).value_or(0);
      if (mode >> 9 != 0100) return Error(Code::kBadInput, "it makes a link or a special file");
      diff.is_executable = (mode & 0100) != 0;
    } else if (line.starts_with("rename from ") || line.starts_with("copy from ")) {
      is_moved_ = true;
    }
    return Ok{};
  }

  Status ReadHunk(std::string_view header) {
    const auto [old_range, rest] = Cut(header, " +");
    const auto before = HunkRange(old_range);
    const auto after = HunkRange(Cut(rest, " @@").first);
    if (!before || !after || diffs_.empty() || is_in_header_)
      return Error(Code::kBadInput, "its @@ line is malformed, or follows no file's names");
    auto [start, old_left] = *before;
    std::size_t new_left = after->second;
    // A hunk with no old lines gives the line that it follows.
    Hunk hunk{.start = old_left == 0 || start == 0 ? start : start - 1};
    while (old_left > 0 || new_left > 0) {
      if (next_ == lines_.size()) return Error(Code::kBadInput, "it ends inside a hunk");
      const std::string_view line = lines_[next_++];
      // Editors strip the space from a blank line of context.
      const char sign = hunk.lines.emplace_back(line.empty() || line == "\r" ? " " : line).front();
      if ((sign != ' ' && sign != '+' && sign != '-') || (sign != '+' && old_left-- == 0) ||
          (sign != '-' && new_left-- == 0))
        return Error(Code::kBadInput, "a hunk has other lines than its @@ line says");
      ReadMissingLineBreak(sign, hunk);
    }
    diffs_.back().hunks.push_back(std::move(hunk));
    return Ok{};
  }

  void ReadMissingLineBreak(char sign, Hunk& hunk) {
    if (!NextStartsWith("\\")) return;
    ++next_;
    if (sign != ' ') hunk.ends_in_line_break = sign == '-';
  }

  std::vector<std::string_view> lines_;
  std::size_t next_ = 0;
  std::vector<FileDiff> diffs_;
  /// Between a file's "diff --git" and its "---".
  bool is_in_header_ = false;
  bool is_moved_ = false;
};

std::string_view WithoutTrailingSpace(std::string_view line) {
  return line.substr(0, line.find_last_not_of(" \t\r\f\v") + 1);
}

class HunkPlacer {
 public:
  explicit HunkPlacer(const std::vector<std::string_view>& lines) {
    lines_.reserve(lines.size());
    for (const std::string_view line : lines) lines_.push_back(WithoutTrailingSpace(line));
  }

  /// The place nearest to where the hunk is expected, and not before `earliest`.
  std::optional<std::size_t> Place(const Hunk& hunk, std::size_t earliest) {
    std::vector<std::string_view> wanted;
    for (const std::string_view line : hunk.lines) {
      if (line.front() != '+') wanted.push_back(WithoutTrailingSpace(line.substr(1)));
    }
    if (earliest + wanted.size() > lines_.size()) return std::nullopt;
    const std::size_t latest = lines_.size() - wanted.size();
    // What moved the hunk before has likely moved this one too. The sums may wrap.
    const std::size_t guess = std::clamp(hunk.start + drift_, earliest, latest);
    for (std::size_t away = 0; away <= latest - earliest && budget_bytes_ > 0; ++away) {
      for (const std::size_t at : {guess - away, guess + away}) {
        if (at < earliest || at > latest || !Fits(wanted, at)) continue;
        drift_ = at - hunk.start;
        return at;
      }
    }
    return std::nullopt;
  }

 private:
  bool Fits(const std::vector<std::string_view>& wanted, std::size_t at) {
    return std::ranges::all_of(wanted, [&](std::string_view line) {
      budget_bytes_ -= static_cast<std::int64_t>(std::min(line.size(), lines_[at].size())) + 8;
      return line == lines_[at++];
    });
  }

  std::vector<std::string_view> lines_;
  std::size_t drift_ = 0;
  /// A long hunk that nearly fits everywhere would otherwise take hours.
  std::int64_t budget_bytes_ = std::int64_t{1} << 30;
};

}  // namespace

Result<std::vector<FileDiff>> ParseUnifiedDiff(std::string_view text) {
  text = WithoutBom(text);
  // The first line is no file's content, so a carriage return there was added by a checkout.
  const std::string lines =
      Cut(text, "\n").first.ends_with('\r') ? ReplaceAll(text, "\r\n", "\n") : std::string(text);
  std::vector<FileDiff> diffs = TRY(DiffParser(lines).Parse());
  if (diffs.empty() && !Trim(text).empty()) return Error(Code::kBadInput, "it holds no diff");
  return diffs;
}

std::vector<FileDiff> Reversed(std::vector<FileDiff> diffs) {
  const auto reverse = [](Hunk& hunk) {
    if (hunk.ends_in_line_break) hunk.ends_in_line_break = !*hunk.ends_in_line_break;
    for (std::string& line : hunk.lines) {
      if (line.front() != ' ') line.front() = line.front() == '+' ? '-' : '+';
    }
  };
  std::ranges::reverse(diffs);
  for (FileDiff& diff : diffs) {
    std::swap(diff.from, diff.to);
    std::ranges::for_each(diff.hunks, reverse);
  }
  return diffs;
}

Result<std::string> ApplyHunks(std::string_view text, const std::vector<Hunk>& hunks) {
  const std::vector<std::string_view> old_lines = Split(text, "\n");
  HunkPlacer placer(old_lines);
  std::vector<std::string_view> lines;
  std::size_t next = 0;
  std::optional<bool> ends_in_line_break;
  for (const Hunk& hunk : hunks) {
    const std::optional<std::size_t> at = placer.Place(hunk, next);
    if (!at) {
      return Error(Code::kBadInput, "the lines that hunk {} expects at line {} are not there",
                   &hunk - hunks.data() + 1, hunk.start + 1);
    }
    while (next < *at) lines.push_back(old_lines[next++]);
    for (const std::string_view line : hunk.lines) {
      if (line.front() != '-')
        lines.push_back(line.front() == '+' ? line.substr(1) : old_lines[next]);
      if (line.front() != '+') ++next;
    }
    if (hunk.ends_in_line_break) ends_in_line_break = hunk.ends_in_line_break;
  }
  while (next < old_lines.size()) lines.push_back(old_lines[next++]);
  const bool has_line_break = !lines.empty() && lines.back().empty();
  if (ends_in_line_break == true && !has_line_break) lines.emplace_back();
  if (ends_in_line_break == false && has_line_break) lines.pop_back();
  return Join(lines, "\n");
}

}  // namespace tidegate
