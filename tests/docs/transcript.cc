#include "docs/transcript.h"

#include <span>
#include <stdexcept>

#include "core/text.h"

namespace tidegate::test {
namespace {

constexpr std::string_view kEllipsis = "…";

bool MatchesLine(std::string_view shown, std::string_view line) {
  if (!Contains(shown, kEllipsis)) return shown == line;
  const auto [start, rest] = Cut(shown, kEllipsis);
  if (!Consume(line, start)) return false;
  for (std::size_t skipped = 0; skipped <= line.size(); ++skipped) {
    if (MatchesLine(rest, line.substr(skipped))) return true;
  }
  return false;
}

bool MatchesLines(std::span<const std::string> shown, std::span<const std::string_view> lines) {
  if (shown.empty()) return lines.empty();
  if (shown.front() == kEllipsis) {
    return MatchesLines(shown.subspan(1), lines) ||
           (!lines.empty() && MatchesLines(shown, lines.subspan(1)));
  }
  return !lines.empty() && MatchesLine(shown.front(), lines.front()) &&
         MatchesLines(shown.subspan(1), lines.subspan(1));
}

void ReadConsoleBlock(std::string_view block, std::vector<ShownCommand>& commands) {
  if (!block.starts_with("$ ")) throw std::runtime_error("a block must start with a command");
  bool is_in_document = false;
  for (std::string_view line : Split(block, "\n")) {
    if (is_in_document) {
      commands.back().text += "\n" + std::string(line);
      is_in_document = line != "EOF";
    } else if (Consume(line, "$ ")) {
      const std::uint64_t status = ParseUnsigned(Cut(line, "# exits with ").second).value_or(0);
      commands.push_back({std::string(line), static_cast<int>(status), {}});
      is_in_document = line.ends_with("<<'EOF'");
    } else {
      commands.back().output.emplace_back(line);
    }
  }
  if (is_in_document) throw std::runtime_error("a here-document has no EOF");
}

}  // namespace

std::vector<ShownCommand> ReadTranscript(std::string_view page) {
  std::vector<ShownCommand> commands;
  for (std::string_view part : Split(page, "\n```")) {
    if (Consume(part, "console\n")) ReadConsoleBlock(part, commands);
  }
  return commands;
}

bool MatchesShown(const std::vector<std::string>& shown, std::string_view printed) {
  std::vector<std::string_view> lines = Split(printed, "\n");
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  return MatchesLines(shown, lines);
}

}  // namespace tidegate::test
