#include "core/settings_reader.h"

#include "core/text.h"

namespace tidegate {

SettingsReader::SettingsReader(JsonView root)
    : progress_(std::make_shared<Progress>(Progress{.root = root})), table_(root) {}

SettingsReader::SettingsReader(std::shared_ptr<Progress> progress, JsonView table,
                               std::string prefix)
    : progress_(std::move(progress)), table_(table), prefix_(std::move(prefix)) {}

JsonView SettingsReader::Take(std::string_view key) {
  progress_->asked.insert(prefix_ + std::string(key));
  return table_[key];
}

void SettingsReader::Skip(std::string_view key) {
  progress_->skipped.insert(prefix_ + std::string(key));
}

void SettingsReader::Reject(std::string_view key, std::string_view reason) {
  if (!progress_->first_error) {
    progress_->first_error = Error(Code::kBadInput, "{}{}: {}", prefix_, key, reason);
  }
}

SettingsReader SettingsReader::Table(std::string_view key) {
  const JsonView table = Take(key);
  if (table && !table.IsObject()) Reject(key, "must be a table");
  return {progress_, table, fmt::format("{}{}.", prefix_, key)};
}

std::vector<SettingsReader> SettingsReader::Tables(std::string_view key) {
  const JsonView list = Take(key);
  if (list && !list.IsArray()) Reject(key, fmt::format("must be written [[{}{}]]", prefix_, key));
  std::vector<SettingsReader> tables;
  for (const JsonView table : list.Items()) {
    if (!table.IsObject()) Reject(key, "must be a list of tables");
    tables.push_back({progress_, table, fmt::format("{}{}[{}].", prefix_, key, tables.size() + 1)});
  }
  return tables;
}

std::vector<std::string> SettingsReader::Keys() const {
  std::vector<std::string> keys;
  for (const auto& member : table_.Members()) keys.emplace_back(member.first);
  return keys;
}

void SettingsReader::Read(std::string_view key, std::string& value) {
  const JsonView given = Take(key);
  if (!given) return;
  if (!given.String()) Reject(key, "must be a string in quotes");
  value = given.Text();
}

void SettingsReader::Read(std::string_view key, bool& value) {
  const JsonView given = Take(key);
  if (!given) return;
  if (!given.Bool()) Reject(key, "must be true or false");
  value = given.IsTrue();
}

void SettingsReader::Read(std::string_view key, std::vector<std::string>& value) {
  const JsonView given = Take(key);
  if (!given) return;
  value = given.Strings();
  if (!given.IsArray() || value.size() != given.Items().size()) {
    Reject(key, R"(must be a list of strings, such as ["a", "b"])");
  }
}

void SettingsReader::Read(std::string_view key, std::int64_t& value, std::int64_t min,
                          std::int64_t max) {
  const JsonView given = Take(key);
  if (!given) return;
  const auto number = given.Integer();
  if (number && *number >= min && *number <= max) {
    value = *number;
  } else {
    Reject(key, fmt::format("must be a whole number from {} to {}", min, max));
  }
}

Status SettingsReader::CheckAllAsked(JsonView table, const std::string& prefix) const {
  for (const auto& [key, value] : table.Members()) {
    const std::string path = prefix + std::string(key);
    if (progress_->skipped.contains(path)) continue;
    // A quoted key with a dot in it must not pass for the nested key that it spells.
    if (Contains(key, ".") || !progress_->asked.contains(path)) {
      std::vector<std::string_view> known;
      for (std::string_view asked : progress_->asked) {
        if (Consume(asked, prefix) && !Contains(asked, ".")) known.push_back(asked);
      }
      return Error(Code::kBadInput, "unknown key '{}'", path)
          .Hint("the keys that may stand there are " + Join(known, ", "));
    }
    TRY(CheckAllAsked(value, path + "."));
    std::size_t position = 0;
    for (const JsonView item : value.Items()) {
      TRY(CheckAllAsked(item, fmt::format("{}[{}].", path, ++position)));
    }
  }
  return Ok{};
}

Status SettingsReader::Finish() const {
  if (progress_->first_error) return *progress_->first_error;
  return CheckAllAsked(progress_->root, "");
}

}  // namespace tidegate
