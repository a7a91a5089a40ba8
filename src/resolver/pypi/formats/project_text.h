#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_reader.h"
#include "resolver/project_files.h"

namespace tidegate::pypi::formats {

/// UTF-8 with no byte-order mark and no merge conflict. Nothing if the file is not there.
Result<std::optional<std::string>> ReadText(const ProjectFiles& files, const std::string& path,
                                            std::uint64_t max_bytes);
/// The same for a TOML file, or for Pipfile.lock's JSON.
Result<std::optional<JsonDocument>> ReadDocument(const ProjectFiles& files, const std::string& path,
                                                 std::uint64_t max_bytes);

/// These accept a missing value, and refuse one of another type, which would read as empty.
Result<std::vector<std::string>> StringsIn(JsonView list, std::string_view key);
Result<std::vector<JsonView>> TablesIn(JsonView list, std::string_view key);
Result<std::vector<std::pair<std::string_view, JsonView>>> EntriesIn(JsonView table,
                                                                     std::string_view key);

/// The items of a list, or a lone value as a list of one.
std::vector<JsonView> OneOrMany(JsonView value);
/// The strings of a list, normalised as names of packages, extras and groups are.
std::vector<std::string> NamesIn(JsonView list);

}  // namespace tidegate::pypi::formats
