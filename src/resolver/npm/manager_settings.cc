#include "resolver/npm/manager_settings.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/limits.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/toml.h"
#include "core/yaml.h"
#include "resolver/npm/workspace.h"

namespace tidegate::npm {
namespace {

std::string OneSpellingOf(std::string_view key) {
  std::string plain = ToLower(key);
  std::erase(plain, '-');
  return plain;
}

/// The environment of the project's own install is not known, so "${NAME:-x}" is taken for "x".
std::string WithFallback(std::string_view value) {
  if (!value.starts_with("${") || !value.ends_with('}') || !Contains(value, "-"))
    return std::string(value);
  value.remove_suffix(1);
  return std::string(Cut(value, "-").second);
}

std::string_view WithoutQuotesOrComment(std::string_view text) {
  text = Trim(text);
  if (text.starts_with('"') || text.starts_with('\''))
    return Cut(text.substr(1), text.substr(0, 1)).first;
  return Trim(TakeUntil(text, ";#"));
}

Setting ReadSettingLine(const std::string& file, std::string_view line) {
  const bool is_yarnrc = file == ".yarnrc";
  const std::string_view spelled = TakeUntil(line, is_yarnrc ? " \t" : "=");
  std::string_view key = WithoutQuotesOrComment(spelled);
  if (is_yarnrc) {
    // A flag for `yarn install`, or for every command.
    if (Consume(key, "--") && !Consume(key, "install.")) Consume(key, "*.");
    if (key.ends_with(':')) key.remove_suffix(1);
  }
  if (key.ends_with("[]")) key.remove_suffix(2);
  // Any other line may be a secret that has lost its key.
  const bool is_flag = line.empty() && IsAmong(key, "ignore-scripts legacy-peer-deps");
  key = key.substr(key.rfind(':') + 1);
  if (!is_flag && (line.empty() || !IsAlphanumericOr(key, "-_.")))
    return {file, "a malformed line"};
  const std::string_view value = is_flag ? "" : WithoutQuotesOrComment(line.substr(1));
  return {file, std::string(key.substr(0, 60)), {value.empty() ? "true" : WithFallback(value)}};
}

}  // namespace

Tool ToolOf(LockFormat format) {
  if (format == LockFormat::kPnpm) return Tool::kPnpm;
  if (format == LockFormat::kYarnClassic) return Tool::kYarnClassic;
  if (format == LockFormat::kYarnBerry) return Tool::kYarnBerry;
  return format == LockFormat::kBun ? Tool::kBun : Tool::kNpm;
}

std::string_view OwnFileOf(Tool tool) {
  if (tool == Tool::kPnpm) return "pnpm-workspace.yaml";
  if (tool == Tool::kYarnClassic) return ".yarnrc";
  if (tool == Tool::kYarnBerry) return ".yarnrc.yml";
  return tool == Tool::kBun ? "bunfig.toml" : "";
}

bool Setting::Is(std::string_view keys) const {
  return std::ranges::count(Words(keys), OneSpellingOf(key), OneSpellingOf) > 0;
}

std::vector<Setting> ReadSettingLines(const std::string& file, std::string_view text) {
  std::vector<Setting> settings;
  for (const std::string_view spaced : NonEmptyLines(text)) {
    const std::string_view line = Trim(spaced);
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    Setting setting = ReadSettingLine(file, line);
    const auto earlier = std::ranges::find(settings, setting.key, &Setting::key);
    if (earlier == settings.end()) {
      settings.push_back(std::move(setting));
    } else if (Trim(Cut(line, "=").first).ends_with("[]")) {
      std::ranges::move(setting.values, std::back_inserter(earlier->values));
    } else {
      *earlier = std::move(setting);
    }
  }
  return settings;
}

Result<ManagerSettings> ManagerSettings::Load(const ProjectFiles& files, Tool tool) {
  ManagerSettings settings(tool);
  if (tool != Tool::kNpm) TRY(settings.AddFile(files, std::string(OwnFileOf(tool))));
  if (tool == Tool::kPnpm) {
    if (const std::optional<ProjectFolder> root = TRY(ProjectFolder::Load(files, "")))
      settings.AddTable("package.json", root->json, root->json["pnpm"]);
  }
  TRY(settings.AddFile(files, ".npmrc"));
  return settings;
}

Status ManagerSettings::AddFile(const ProjectFiles& files, const std::string& file) {
  const std::optional<std::string> text = TRY(files.read(file, limits::kManifestBytes));
  if (!text) return Ok{};
  if (file.ends_with("rc")) {
    std::ranges::move(ReadSettingLines(file, *text), std::back_inserter(all_));
    return Ok{};
  }
  TRY(CheckNoConflictMarkers(*text).While(files.NameOf(file)).Hint("finish the merge"));
  const bool is_toml = file.ends_with(".toml");
  const JsonDocument document = TRY((is_toml ? ParseToml(*text) : ParseYaml(*text))
                                        .While(files.NameOf(file))
                                        .Hint("mend that line"));
  AddTable(file, document, is_toml ? document["install"] : document.root());
  return Ok{};
}

void ManagerSettings::AddTable(const std::string& file, const JsonDocument& document,
                               JsonView table) {
  documents_.push_back(document);
  for (const auto& [key, value] : table.Members()) {
    if (!value) continue;
    Setting& setting = all_.emplace_back(Setting{file, std::string(key.substr(0, 60))});
    if (value.IsObject()) {
      setting.table = value;
    } else if (value.IsArray()) {
      setting.values = value.Strings();
    } else {
      setting.values = {value.String() ? WithFallback(value.Text()) : value.Dump()};
    }
  }
}

bool ManagerSettings::Heeds(const Setting& setting) const {
  return tool_ != Tool::kYarnBerry || setting.file != ".npmrc";
}

const Setting* ManagerSettings::Find(std::string_view keys) const {
  const auto found =
      std::ranges::find_if(all_, [&](const Setting& each) { return Heeds(each) && each.Is(keys); });
  return found == all_.end() ? nullptr : &*found;
}

const Setting* ManagerSettings::FindOn(std::string_view keys) const {
  const Setting* setting = Find(keys);
  return setting != nullptr && setting->IsOn() ? setting : nullptr;
}

bool ManagerSettings::IsOff(std::string_view keys) const {
  const Setting* setting = Find(keys);
  return setting != nullptr && IsAmong(setting->Text(), "false 0");
}

std::vector<Setting> ManagerSettings::FindAll(std::string_view keys) const {
  std::vector<Setting> found;
  std::ranges::copy_if(all_, std::back_inserter(found),
                       [&](const Setting& each) { return Heeds(each) && each.Is(keys); });
  return found;
}

bool ManagerSettings::HasLegacyPeerDeps() const {
  return std::ranges::any_of(all_, [](const Setting& each) {
    return each.file == ".npmrc" && each.Is("legacy-peer-deps") && each.IsOn();
  });
}

}  // namespace tidegate::npm
