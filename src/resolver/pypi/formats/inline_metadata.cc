#include "resolver/pypi/formats/inline_metadata.h"

#include "core/text.h"

namespace tidegate::pypi {
namespace {

/// Python ends a line at any of the three.
std::string_view TakeScriptLine(std::string_view& text) {
  const std::string_view line = TakeUntil(text, "\r\n");
  Consume(text, "\r");
  Consume(text, "\n");
  return line.substr(0, line.find_last_not_of(" \t") + 1);
}

}  // namespace

Result<InlineMetadata> InlineMetadata::Find(std::string_view script) {
  InlineMetadata found;
  std::size_t number = 0;
  for (std::string_view rest = WithoutBom(script); !rest.empty();) {
    ++number;
    if (TakeScriptLine(rest) != "# /// script") continue;
    // The last "# ///" of the comment closes it, since a string in the TOML may hold others.
    const std::size_t first = number;
    std::string content;
    std::optional<std::size_t> closed_bytes;
    for (; rest.starts_with('#'); ++number) {
      std::string_view line = TakeScriptLine(rest).substr(1);
      Consume(line, " ");
      if (line == "///") closed_bytes = content.size();
      (content += line) += '\n';
    }
    found.has_unclosed = found.has_unclosed || !closed_bytes;
    if (!closed_bytes) continue;
    content.resize(*closed_bytes);
    if (found.toml || Contains("\n" + content, "\n///\n/// script\n")) {
      return Error(Code::kBadInput, "it has more than one `# /// script` block")
          .Hint("join them into one");
    }
    found.toml = std::string(first, '\n') + content;
  }
  return found;
}

}  // namespace tidegate::pypi
