#include "core/pypi/core_metadata.h"

#include "core/text.h"

namespace tidegate::pypi {

std::optional<CoreMetadata> CoreMetadata::Parse(std::string_view text) {
  CoreMetadata metadata;
  text = WithoutBom(text);
  while (!text.empty()) {
    const auto [line, rest] = Cut(text, "\n");
    text = rest;
    if (line.find_first_of(" \t") == 0 && !metadata.fields_.empty()) {
      metadata.fields_.back().second.append("\n").append(Trim(line));
      continue;
    }
    if (!Contains(line, ":")) break;
    const auto [name, value] = Cut(line, ":");
    metadata.fields_.emplace_back(ToLower(name), Trim(value));
  }
  if (metadata.First("Metadata-Version").empty()) return std::nullopt;
  return metadata;
}

std::vector<std::string_view> CoreMetadata::All(std::string_view name) const {
  const std::string wanted = ToLower(name);
  std::vector<std::string_view> values;
  for (const auto& [field, value] : fields_) {
    if (field == wanted) values.push_back(Trim(value));
  }
  return values;
}

std::string_view CoreMetadata::First(std::string_view name) const {
  const std::vector<std::string_view> values = All(name);
  return values.empty() ? "" : values.front();
}

}  // namespace tidegate::pypi
