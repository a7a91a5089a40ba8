#include "trustgraph/render/diff_text.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/text.h"
#include "core/unicode.h"
#include "trustgraph/diff.h"

namespace tidegate::trust {
namespace {

// A diff in the order in which a reviewer should read it, before it is given any markup.

struct DiffSection {
  /// Both parts are untrusted. The second may be empty.
  struct Row {
    std::string about;
    std::string detail;
  };

  std::string title;
  /// What the title counts, which may be more than the rows.
  std::size_t count = 0;
  /// Whether it is a new thing to trust, rather than a routine change.
  bool needs_attention = false;
  std::vector<Row> rows;
};

using DiffRows = std::vector<DiffSection::Row>;

/// A wheel may hold hundreds of native files, and a person may hold hundreds of packages.
constexpr std::size_t kMostInOneRow = 4;

std::string FirstFew(std::vector<std::string> items) {
  if (items.size() > kMostInOneRow + 1) {
    items[kMostInOneRow] = fmt::format("and {} more", items.size() - kMostInOneRow);
    items.resize(kMostInOneRow + 1);
  }
  return Join(items, ", ");
}

DiffRows RowsOf(const std::vector<Subject>& packages) {
  DiffRows rows;
  for (const Subject& package : packages) rows.push_back({package.ToString()});
  return rows;
}

DiffRows RowsOf(const std::vector<Trait>& traits) {
  DiffRows rows;
  for (const auto& [package, text, verdict] : traits) {
    rows.push_back({package.ToString(), verdict == Verdict::kAllow
                                            ? text
                                            : fmt::format("[{}] {}", NameOf(verdict), text)});
  }
  return rows;
}

DiffRows RowsOf(const Holdings& people) {
  DiffRows rows;
  for (const auto& [name, packages] : people) {
    std::vector<std::string> ids;
    for (const Subject& package : packages) ids.push_back(package.ToString());
    rows.push_back({name, FirstFew(std::move(ids))});
  }
  return rows;
}

DiffRows RowsOf(const std::vector<VersionChange>& changes) {
  DiffRows rows;
  for (const auto& [package, from, to] : changes) {
    rows.push_back({package.ToString(),
                    from == to ? Join(to, ", ") + ", with other bytes"
                               : fmt::format("{} → {}", Join(from, ", "), Join(to, ", "))});
  }
  return rows;
}

DiffRows RowsOf(const std::vector<HashChange>& changes) {
  DiffRows rows;
  for (const auto& [package, from, to] : changes)
    rows.push_back({package.ToString(), fmt::format("{} → {}", from, to)});
  return rows;
}

DiffRows RowsOf(const std::vector<CodeChange>& changes) {
  DiffRows rows;
  for (const CodeChange& change : changes) {
    for (const auto& [weight, deed, places, is_doubtful] : change.concerns) {
      const std::string where =
          places.empty() ? "" : fmt::format(" ({}:{})", places.front().path, places.front().line);
      rows.push_back({change.package.ToString(), deed + where});
    }
  }
  return rows;
}

DiffRows RowsByPackage(const std::vector<Trait>& traits) {
  std::map<Subject, std::vector<std::string>> texts;
  for (const Trait& trait : traits) texts[trait.package].push_back(trait.text);
  DiffRows rows;
  for (auto& [package, each] : texts)
    rows.push_back({package.ToString(), FirstFew(std::move(each))});
  return rows;
}

/// None is empty.
std::vector<DiffSection> SectionsOf(const Diff& diff) {
  const auto section = [](const char* title, const auto& items, bool needs_attention) {
    return DiffSection{title, items.size(), needs_attention, RowsOf(items)};
  };
  const auto& [binaries_gained, binaries_lost] = diff.binaries;
  const DiffRows gained_in_code = RowsOf(diff.code);
  std::vector<DiffSection> sections = {
      section("SAME VERSION, DIFFERENT HASH", diff.rehashed, true),
      section("New findings", diff.findings.gained, true),
      {"New in their code", gained_in_code.size(), true, gained_in_code},
      section("Not examined, so their scripts and native files are unknown", diff.not_examined,
              true),
      section("New install scripts", diff.scripts.gained, true),
      {"New native files", binaries_gained.size(), true, RowsByPackage(binaries_gained)},
      section("New people", diff.people_gained, true),
      section("Packages added", diff.added, false),
      section("Packages changed", diff.changed, false),
      section("Packages removed", diff.removed, false),
      section("Findings gone", diff.findings.lost, false),
      section("Install scripts gone", diff.scripts.lost, false),
      {"Native files gone", binaries_lost.size(), false, RowsByPackage(binaries_lost)},
      section("People gone", diff.people_lost, false)};
  std::erase_if(sections, [](const DiffSection& each) { return each.rows.empty(); });
  return sections;
}

/// One sentence, with no untrusted text.
std::string HeadlineOf(const Diff& diff) {
  if (diff.IsEmpty()) return "Nothing changed.";
  std::string text =
      fmt::format("{} added, {} changed, {} removed.", Count(diff.added.size(), "package"),
                  diff.changed.size(), diff.removed.size());
  std::vector<std::string> gains;
  for (const auto& [count, noun] : {std::pair(diff.rehashed.size(), "altered archive"),
                                    {diff.findings.gained.size(), "finding"},
                                    {diff.scripts.gained.size(), "install script"},
                                    {diff.binaries.gained.size(), "native file"}}) {
    if (count > 0) gains.push_back(Count(count, noun));
  }
  if (const std::size_t count = diff.people_gained.size())
    gains.push_back(fmt::format("{} {}", count, count == 1 ? "person" : "people"));
  if (!gains.empty()) text += fmt::format(" New: {}.", Join(gains, ", "));
  if (Blocks(diff.verdict))
    text += fmt::format(" The gate's verdict on the result is {}.", NameOf(diff.verdict));
  return text;
}

constexpr std::size_t kWidestColumn = 48;
constexpr std::size_t kMostCodeSpanCharacters = 400;

/// The only markup inside which a forge makes no links or mentions either.
std::string CodeSpan(std::string_view untrusted) {
  std::u32string characters = DecodeUtf8(Printable(untrusted));
  if (characters.size() > kMostCodeSpanCharacters)
    characters = characters.substr(0, kMostCodeSpanCharacters) + U"… (cut short)";
  const std::string text = EncodeUtf8(characters);
  std::size_t longest_run = 0;
  for (std::size_t run = 0; const char c : text) {
    run = c == '`' ? run + 1 : 0;
    longest_run = std::max(longest_run, run);
  }
  // Renderers cap a span's fence at some length, so a long run is spelled out instead.
  if (longest_run > 1) return fmt::format("`{}`", ReplaceAll(text, "`", "\\u{60}"));
  return longest_run == 1 || text.empty() ? fmt::format("`` {} ``", text)
                                          : fmt::format("`{}`", text);
}

/// A note may quote a package's name.
std::string MarkdownNote(const std::string& note) {
  const bool is_plain = IsAlphanumericOr(note, " ,.;:") && !Contains(ToLower(note), "www.") &&
                        note.size() <= kMostCodeSpanCharacters;
  return is_plain ? note : CodeSpan(note);
}

std::string MarkdownList(const std::vector<std::string>& items, std::size_t most_bytes) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (text.size() + items[i].size() > most_bytes)
      return text + fmt::format("- and {} more; `--json` lists them all\n", items.size() - i);
    text += fmt::format("- {}\n", items[i]);
  }
  return text;
}

std::string MarkdownSection(const DiffSection& section, std::size_t most_bytes) {
  std::vector<std::string> items;
  items.reserve(section.rows.size());
  for (const auto& [about, detail] : section.rows) {
    items.push_back(detail.empty() ? CodeSpan(about)
                                   : fmt::format("{} — {}", CodeSpan(about), CodeSpan(detail)));
  }
  const std::string list = MarkdownList(items, most_bytes);
  if (section.needs_attention)
    return fmt::format("\n#### {} ({})\n\n{}", section.title, section.count, list);
  return fmt::format("\n<details><summary>{} ({})</summary>\n\n{}\n</details>\n", section.title,
                     section.count, list);
}

}  // namespace

std::string TextOf(const Diff& diff, bool all_code) {
  std::string text = fmt::format("{} → {}\n{}\n", Printable(diff.from.name),
                                 Printable(diff.to.name), HeadlineOf(diff));
  for (const DiffSection& section : SectionsOf(diff)) {
    text += fmt::format("\n{} ({})\n", section.title, section.count);
    std::size_t width = 0;
    for (const auto& [about, detail] : section.rows)
      width = std::max(width, std::min(about.size(), kWidestColumn));
    for (const auto& [about, detail] : section.rows) {
      text += detail.empty()
                  ? fmt::format("  {}\n", Printable(about))
                  : fmt::format("  {:{}}  {}\n", Printable(about), width, Printable(detail));
    }
  }
  for (const CodeChange& change : diff.code) {
    text += TextOf(change, all_code);
  }
  if (!diff.notes.empty()) text += "\n";
  for (const std::string& note : diff.notes) text += Printable(note) + "\n";
  return text;
}

std::string MarkdownOf(const Diff& diff) {
  std::string text = fmt::format("### Dependencies: {} → {}\n\n**{}**\n", CodeSpan(diff.from.name),
                                 CodeSpan(diff.to.name), HeadlineOf(diff));
  // Each section gets an equal part of what is left, and so do the notes.
  constexpr std::size_t kMarkupBytes = 300;
  const std::vector<DiffSection> sections = SectionsOf(diff);
  std::size_t parts = sections.size() + 1;
  const auto next_share = [&] {
    return (kMostMarkdownBytes - text.size()) / parts-- - kMarkupBytes;
  };
  for (const DiffSection& section : sections) text += MarkdownSection(section, next_share());

  std::vector<std::string> notes;
  notes.reserve(diff.notes.size());
  for (const std::string& note : diff.notes) notes.push_back(MarkdownNote(note));
  if (!notes.empty()) text += "\nNotes:\n\n" + MarkdownList(notes, next_share());
  return text;
}

}  // namespace tidegate::trust
