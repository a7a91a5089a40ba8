#include "trustgraph/render/diff_text.h"

#include <algorithm>

#include "core/text.h"
#include "core/unicode.h"
#include "trustgraph/render/diff_sections.h"

namespace tidegate::trust {
namespace {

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

std::string TextOf(const Diff& diff) {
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
