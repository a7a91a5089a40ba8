#include "resolver/public_text.h"

#include <algorithm>

#include "core/secrets.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/toml.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

std::string InlineToml(JsonView value) {
  if (value.IsObject()) return "{" + TomlPairs(value.Members(), ", ") + "}";
  if (!value.IsArray()) return value.String() ? TomlString(value.Text()) : value.Dump();
  std::vector<std::string> items;
  for (const JsonView item : value.Items()) items.push_back(InlineToml(item));
  return "[" + Join(items, ", ") + "]";
}

/// Checks are commands, which must stay as they are.
Result<std::string> PublicTidegateToml(const std::string& text) {
  if (WithoutSecrets(text) == text) return text;
  const JsonDocument settings = TRY(ParseToml(text));
  std::string kept;
  for (const auto& entry : settings.root().Members()) {
    const std::string line = TomlPairs({entry}, "") + "\n";
    kept += entry.first == "check" ? line : WithoutSecrets(line);
  }
  return kept;
}

Result<std::string> TextWithoutSecrets(std::string_view name, const std::string& text) {
  // It pins downloads by their whole paths, and was written with no secret.
  if (name == "tidegate.lock") return text;
  if (name == "tidegate.toml") return PublicTidegateToml(text);
  // Some writers of JSON escape each slash.
  const bool has_escapes = name.ends_with(".json") && Contains(text, "\\/");
  return WithoutSecrets(has_escapes ? TRY(JsonDocument::Parse(text)).root().Dump() : text);
}

}  // namespace

Result<std::string> PublicParts(const std::string& path, const std::string& bytes,
                                const PartPicker& pick) {
  std::string text = TRY(ConvertToUtf8(bytes).While(path));
  if (text != bytes) text = WithoutBom(text);
  Result<std::string> parts = pick ? pick(text) : text;
  if (parts) return TextWithoutSecrets(BaseName(path), *parts).While(path);
  TRY(CheckNoConflictMarkers(text).While(path).Hint("finish the merge"));
  return std::move(parts).While(path).Hint("mend that line; save as UTF-8");
}

Json OnlyKeys(JsonView value, const std::vector<std::string_view>& keys, bool& has_dropped,
              const std::string& path) {
  if (!value.IsObject()) return Json(value);
  Json kept = Json::Object();
  for (const auto& [key, member] : value.Members()) {
    const std::string name = path + std::string(key);
    const auto is_below = [&](std::string_view each) { return each.starts_with(name + "."); };
    if (std::ranges::count(keys, name) > 0) {
      kept.Add(key, Json(member));
    } else if (std::ranges::any_of(keys, is_below)) {
      kept.Add(key, OnlyKeys(member, keys, has_dropped, name + "."));
    } else {
      has_dropped = true;
    }
  }
  return kept;
}

std::string TomlPairs(const TomlEntries& entries, std::string_view separator) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : entries)
    pairs.push_back(fmt::format("{} = {}", TomlString(key), InlineToml(value)));
  return Join(pairs, separator);
}

}  // namespace tidegate
