#include "workflow/run/patch.h"

// Debian's one light library for diffs, dtl, does not compile with current Clang, and puts no bound
// on the time that a sandbox's file can cost.

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "core/digest.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "runtime/input/app_tree.h"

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

/// Nobody reads the diff of a larger file, and its lines would cost much memory.
constexpr std::size_t kLargestTextBytes = 16 * limits::kMiB;

std::string QuotedName(std::string_view side, std::string_view path) {
  const auto is_plain = [](unsigned char c) { return c > ' ' && c < 127 && c != '"' && c != '\\'; };
  if (std::ranges::all_of(path, is_plain)) return fmt::format("{}/{}", side, path);
  std::string escaped;
  for (const unsigned char c : path) {
    escaped += is_plain(c) || c == ' ' ? fmt::format("{:c}", c) : fmt::format("\\{:03o}", c);
  }
  return fmt::format("\"{}/{}\"", side, escaped);
}

std::string_view GitMode(const FileTree& node) {
  if (!node.is_file()) return "120000";
  return (node.mode() & 0100) != 0 ? "100755" : "100644";
}

std::string BlobName(const FileTree* node, std::string_view bytes) {
  Hasher hasher(HashAlgorithm::kSha1);
  hasher.Update(fmt::format("blob {}", bytes.size()) + '\0');
  hasher.Update(bytes);
  std::string name = hasher.Finish().Hex();
  if (!node) std::ranges::fill(name, '0');
  return name;
}

/// A letter for the length, then git's own base 85.
std::string Base85Line(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
  std::string line(1, kDigits[9 + bytes.size()]);
  for (std::size_t start = 0; start < bytes.size(); start += 4) {
    std::uint32_t group = 0;
    for (std::size_t i = start; i < start + 4; ++i) {
      group = group << 8 | (i < bytes.size() ? static_cast<unsigned char>(bytes[i]) : 0);
    }
    std::array<char, 5> digits{};
    for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit, group /= 85) {
      *digit = kDigits[group % 85];
    }
    line.append(digits.data(), digits.size());
  }
  return line + '\n';
}

Result<std::string> BinaryHunk(std::string_view bytes) {
  constexpr std::size_t kLineBytes = 52;
  uLongf size = compressBound(bytes.size());
  std::string deflated(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(deflated.data()), &size,
               reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) != Z_OK) {
    return Error(Code::kSystem, "there is not enough memory to compress a file");
  }
  deflated.resize(size);
  std::string hunk = fmt::format("GIT binary patch\nliteral {}\n", bytes.size());
  for (std::size_t start = 0; start < size; start += kLineBytes) {
    hunk += Base85Line(std::string_view(deflated).substr(start, kLineBytes));
  }
  return hunk + '\n';
}

bool IsBinary(std::string_view bytes) {
  return bytes.size() > kLargestTextBytes || bytes.find('\0') != std::string_view::npos;
}

Result<std::string> BytesOrNone(const FileTree* node) {
  if (!node) return std::string();
  return node->content().ReadAll();
}

/// One file's part of a patch, as `git diff --binary` would write it. The two are files or links of
/// one kind, and one of them may be null.
Result<std::string> GitDiff(std::string_view path, const FileTree* before, const FileTree* after) {
  const std::string old_name = QuotedName("a", path);
  const std::string new_name = QuotedName("b", path);
  std::string text = fmt::format("diff --git {} {}\n", old_name, new_name);
  std::string lasting_mode;
  if (before && after && before->mode() == after->mode()) {
    lasting_mode = fmt::format(" {}", GitMode(*after));
  } else if (before && after) {
    text += fmt::format("old mode {}\nnew mode {}\n", GitMode(*before), GitMode(*after));
  } else if (before) {
    text += fmt::format("deleted file mode {}\n", GitMode(*before));
  } else if (after) {
    text += fmt::format("new file mode {}\n", GitMode(*after));
  }

  const std::string old_bytes = TRY(BytesOrNone(before));
  const std::string new_bytes = TRY(BytesOrNone(after));
  if (old_bytes == new_bytes) return text;
  text += fmt::format("index {}..{}{}\n", BlobName(before, old_bytes), BlobName(after, new_bytes),
                      lasting_mode);
  if (IsBinary(old_bytes) || IsBinary(new_bytes)) return text + TRY(BinaryHunk(new_bytes));
  text += fmt::format("--- {}\n+++ {}\n", before ? old_name : "/dev/null",
                      after ? new_name : "/dev/null");
  return text + UnifiedHunks(old_bytes, new_bytes);
}

struct Versions {
  const FileTree* before = nullptr;
  const FileTree* after = nullptr;
};

/// The files and links of both trees that a patch may name.
std::map<std::string, Versions> PairFiles(const HostFolder& before, const FileTree& after,
                                          std::vector<Withheld>& withheld) {
  std::map<std::string, Versions> files;
  const auto add_side = [&](const FileTree& tree, const FileTree* Versions::* side) {
    WalkTree(tree, "", [&](const std::string& path, const FileTree& node) {
      if (IsCache(BaseName(path)) || IsInGitFolder(BaseName(path))) return false;
      if (node.Find("pyvenv.cfg") && !before.files.Find(path)) return false;
      // A redacted file is in both trees, and matters only if the command changed it.
      if (before.left_out.contains(path) && !before.files.Find(path)) {
        withheld.push_back({path, kNotShown});
        return false;
      }
      if (node.is_directory()) return true;
      files[path].*side = &node;
      return false;
    });
  };
  add_side(before.files, &Versions::before);
  add_side(after, &Versions::after);
  return files;
}

bool IsAcceptableLink(const HostFolder& before, const FileTree& after, const std::string& path) {
  const auto read_link = [&](const std::string& step) -> Result<std::optional<std::string>> {
    // The patch changes nothing in these, so the sandbox's files do not tell where they lead.
    if (before.left_out.contains(step) || IsCache(BaseName(step))) {
      return Error(Code::kNotFound, "{} is not part of the patch", step);
    }
    return ReadLinkIn(after, step);
  };
  // Git refuses a whole patch that makes .gitmodules a link.
  return LinkStaysInside(read_link, path) && ToLower(BaseName(path)) != ".gitmodules";
}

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

Result<std::string> MakePatch(const HostFolder& before, const FileTree& after,
                              std::uint64_t max_bytes, std::vector<Withheld>& withheld) {
  const auto too_large = [&] {
    return Error(Code::kUnavailable, "the patch would be larger than the limit of {} MiB",
                 max_bytes >> 20)
        .Hint("raise --max-export, or have the command remove what it generated");
  };
  std::string patch;
  for (auto [path, file] : PairFiles(before, after, withheld)) {
    if (file.before && file.after && TRY(AreSame(*file.before, *file.after))) continue;
    if (before.left_out.contains(path)) {
      withheld.push_back({path, kNotShown});
      continue;
    }
    if (file.after && !file.after->is_file() && !IsAcceptableLink(before, after, path)) {
      withheld.push_back({path, "it is a link that a patch cannot safely make"});
      continue;
    }
    if (file.after && file.after->content().size() > max_bytes) return too_large();
    // To git, a change of kind is a removal and a new file.
    if (file.before && file.after && file.before->kind() != file.after->kind()) {
      patch += TRY(GitDiff(path, std::exchange(file.before, nullptr), nullptr));
    }
    patch += TRY(GitDiff(path, file.before, file.after));
    if (patch.size() > max_bytes) return too_large();
  }
  return patch;
}

}  // namespace tidegate
