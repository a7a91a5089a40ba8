#include "registry-mirror/debian/stanza.h"

#include "core/text.h"

namespace tidegate::debian {

Stanza::Stanza(std::string_view text) {
  while (!text.empty()) {
    const auto [line, rest] = Cut(text, "\n");
    text = rest;
    const bool continues = line.starts_with(' ') || line.starts_with('\t');
    if (continues && !fields_.empty()) {
      fields_.back().second = {fields_.back().second.begin(), line.end()};
    } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      fields_.emplace_back(line.substr(0, colon), line.substr(colon + 1));
    }
  }
}

std::string_view Stanza::operator[](std::string_view name) const {
  for (const auto& [field, value] : fields_) {
    if (field == name) return Trim(value);
  }
  return {};
}

}  // namespace tidegate::debian
