#pragma once

#include <string_view>
#include <utility>
#include <vector>

namespace tidegate::debian {

/// One paragraph of a Debian control file. It views the text, which must outlive it.
class Stanza {
 public:
  explicit Stanza(std::string_view text);

  /// A field's value with its continuation lines, trimmed. Empty if there is no such field.
  std::string_view operator[](std::string_view name) const;

 private:
  std::vector<std::pair<std::string_view, std::string_view>> fields_;
};

}  // namespace tidegate::debian
