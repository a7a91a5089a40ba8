#include "resolver/pypi/formats/project_text.h"

#include <algorithm>

#include "core/package_id.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/toml.h"

namespace tidegate::pypi::formats {

Result<std::optional<std::string>> ReadText(const ProjectFiles& files, const std::string& path,
                                            std::uint64_t max_bytes) {
  const std::optional<std::string> bytes = TRY(files.read(path, max_bytes));
  if (!bytes) return std::nullopt;
  std::string text = TRY(DecodeText(*bytes).While(path));
  if (text.find('\0') != std::string::npos) {
    return Error(Code::kBadInput, "{} holds NUL bytes", path).Hint("save it as UTF-8");
  }
  TRY(CheckNoConflictMarkers(text).While(path).Hint("finish the merge"));
  return text;
}

Result<std::optional<JsonDocument>> ReadDocument(const ProjectFiles& files, const std::string& path,
                                                 std::uint64_t max_bytes) {
  const std::optional<std::string> text = TRY(ReadText(files, path, max_bytes));
  if (!text) return std::nullopt;
  const auto parse = path.ends_with("Pipfile.lock") ? JsonDocument::Parse : ParseToml;
  return TRY(parse(*text).While(path).Hint("mend that line; save as UTF-8"));
}

Result<std::vector<std::string>> StringsIn(JsonView list, std::string_view key) {
  std::vector<std::string> strings = list.Strings();
  if (!list || (list.IsArray() && strings.size() == list.Items().size())) return strings;
  return Error(Code::kBadInput, "{} is not a list of strings", key)
      .Hint(R"(write it as ["one", "another"])");
}

Result<std::vector<JsonView>> TablesIn(JsonView list, std::string_view key) {
  std::vector<JsonView> items = list.Items();
  if (!list || (list.IsArray() && std::ranges::all_of(items, &JsonView::IsObject))) return items;
  return Error(Code::kBadInput, "{} is not a list of tables", key);
}

Result<std::vector<std::pair<std::string_view, JsonView>>> EntriesIn(JsonView table,
                                                                     std::string_view key) {
  if (!table || table.IsObject()) return table.Members();
  return Error(Code::kBadInput, "{} is not a table", key);
}

std::vector<JsonView> OneOrMany(JsonView value) {
  return !value || value.IsArray() ? value.Items() : std::vector{value};
}

std::vector<std::string> NamesIn(JsonView list) {
  std::vector<std::string> names = list.Strings();
  std::ranges::transform(names, names.begin(), NormalizeName);
  return names;
}

}  // namespace tidegate::pypi::formats
