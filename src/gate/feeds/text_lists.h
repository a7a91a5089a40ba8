#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"
#include "gate/feeds/name_list.h"

namespace tidegate {

/// Hands out the lines or rows of a list, passing over blank ones and those that start with "#".
class DelimitedText {
 public:
  /// `text` has no byte-order mark, and must outlive this.
  explicit DelimitedText(std::string_view text) : rest_(text) {}

  /// Without its line break. Empty at the end.
  std::string_view NextLine();
  /// The trimmed cells of a row that is quoted as in RFC 4180. Empty at the end.
  Result<std::vector<std::string>> NextRow(char delimiter);

  /// Of what was last handed out, counting from 1.
  std::size_t line_number() const { return line_number_; }
  /// Whether that ran to the very end of the text, with no line break after it.
  bool IsUnterminated() const { return is_unterminated_; }

 private:
  std::string_view TakeLine();

  std::string_view rest_;
  std::size_t line_number_ = 0;
  bool is_unterminated_ = false;
};

/// Reads a CSV or TSV table under a header, or else one name a line. People type these, so names
/// are put in lower case.
Result<NameList> ParseTextList(std::string_view text);

}  // namespace tidegate
