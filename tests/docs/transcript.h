#pragma once

// The `console` blocks of a page, as commands and what they print. CONTRIBUTING.md has the
// notation.

#include <string>
#include <string_view>
#include <vector>

namespace tidegate::test {

struct ShownCommand {
  /// With its here-document, if it has one.
  std::string text;
  int status = 0;
  std::vector<std::string> output;
};

/// Throws if a block does not start with a command, or a here-document does not end.
std::vector<ShownCommand> ReadTranscript(std::string_view page);

/// Whether `printed` is what a page shows. A line that is only "…" stands for any lines, and in
/// another line "…" stands for any text.
bool MatchesShown(const std::vector<std::string>& shown, std::string_view printed);

}  // namespace tidegate::test
