#include "trustgraph/code_change.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "core/unicode.h"

namespace tidegate::trust {
namespace {

constexpr std::size_t kFilesInBrief = 5;
constexpr std::size_t kLinesInBrief = 20;
constexpr std::size_t kColumnsInBrief = 160;

std::string_view StateName(const CodeChange::File& file) {
  constexpr auto kStates = std::to_array<std::string_view>({"added", "changed", "removed"});
  return kStates[static_cast<std::size_t>(file.state)];
}

std::string HunksText(const CodeChange::File& file, bool is_whole) {
  std::string text = fmt::format("  {} {}{}\n", StateName(file), Printable(file.path),
                                 file.is_split ? " (minified; shown by statement)" : "");
  const std::vector<std::string_view> lines = Words(file.hunks, "\n");
  const std::size_t shown = is_whole ? lines.size() : std::min(lines.size(), kLinesInBrief);
  for (std::size_t i = 0; i < shown; ++i) {
    std::string_view line = lines[i];
    if (line.ends_with('\r')) line.remove_suffix(1);
    const bool is_cut = !is_whole && line.size() > kColumnsInBrief;
    const std::string kept =
        is_cut ? fmt::format("{:.{}}…", line, kColumnsInBrief) : std::string(line);
    text += fmt::format("    {}\n", Printable(ReplaceAll(kept, "\t", "  ")));
  }
  if (shown < lines.size())
    text += fmt::format("    and {}\n", Count(lines.size() - shown, "more line"));
  return text;
}

}  // namespace

Json ToJson(const CodeChange& change) {
  Json files = Json::Array();
  for (const CodeChange::File& file : change.files) {
    files.Push(Json::Object({{"path", file.path},
                             {"state", StateName(file)},
                             {"hunks", file.hunks},
                             {"split", file.is_split}}));
  }
  return Json::Object({{"package", change.package.ToString()},
                       {"before", change.before.empty() ? Json() : Json(change.before)},
                       {"concerns", tidegate::ToJson(change.concerns)},
                       {"files", std::move(files)}});
}

std::string TextOf(const CodeChange& change, bool is_whole) {
  std::string text =
      fmt::format("\nCode of {}{}{}\n", Printable(change.package.ToString()),
                  change.before.empty() ? "" : ", against ", Printable(change.before));
  for (const CodeConcern& concern : change.concerns) {
    text += fmt::format("  it {}\n", Printable(concern.deed));
    for (const auto& [path, line, quote] : concern.places)
      text += fmt::format("    {}:{}: {}\n", Printable(path), line, Printable(quote));
  }
  const std::size_t shown =
      is_whole ? change.files.size() : std::min(change.files.size(), kFilesInBrief);
  for (std::size_t i = 0; i < shown; ++i) text += HunksText(change.files[i], is_whole);
  if (shown < change.files.size()) {
    text += fmt::format("  and {}; --code shows all\n",
                        Count(change.files.size() - shown, "more file"));
  }
  return text;
}

}  // namespace tidegate::trust
