#include "api/hook/installer_settings.h"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "core/process.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/yaml.h"

namespace tidegate::hook {
namespace {

/// A scope before the key keeps its spelling, and a flag of one letter its case.
std::string KeyOf(std::string_view text) {
  while (Consume(text, "-")) {
  }
  Consume(text, "config.");
  if (text.size() == 1) return std::string(text);
  const std::size_t start = text.rfind(':') + 1;
  std::string key = ToLower(text.substr(start));
  std::erase_if(key, [](char c) { return c == '-' || c == '_'; });
  return std::string(text.substr(0, start)) + key;
}

bool HasKeyAmong(const Setting& setting, std::string_view keys) {
  return std::ranges::count(Words(keys), setting.key, KeyOf) > 0;
}

std::string_view Unquoted(std::string_view text) {
  text = Trim(text);
  if (!text.starts_with('"') && !text.starts_with('\'')) return text;
  return Cut(text.substr(1), text.substr(0, 1)).first;
}

/// npm, pnpm and yarn replace "${NAME}" in their files.
Word WithVariablesReplaced(const InstallFinder& finder, std::string_view text) {
  Word word;
  while (Contains(text, "${")) {
    const auto [before, rest] = Cut(text, "${");
    const auto [inside, after] = Cut(rest, "}");
    const auto [name, fallback] = Cut(inside, ":-");
    const Word value = finder.Variable(name).value_or(Word{std::string(fallback)});
    (word.text += before) += value.text;
    word.is_known = word.is_known && value.is_known;
    text = after;
  }
  word.text += text;
  return word;
}

class SettingsFiles {
 public:
  SettingsFiles(const InstallFinder& finder, InstallerSettings& settings)
      : finder_(finder), settings_(settings) {}

  /// Each of these folders is empty if it is not known.
  Path Folder(std::string_view variable) const {
    const std::optional<Word> value = finder_.Variable(variable);
    return value && value->is_known && value->text.starts_with('/') ? value->text : "";
  }
  Path UserConfig() const {
    const Path home = Folder("HOME");
    const Path set = Folder("XDG_CONFIG_HOME");
    return set.empty() && !home.empty() ? home / ".config" : set;
  }
  void EnterProject() { is_in_project_ = true; }

  Status ReadLines(const Path& folder, const Path& name, std::string_view sections = {}) {
    if (const auto text = TRY(Read(folder, name)))
      settings_.AddLines(*text, folder / name, sections);
    return Ok{};
  }
  /// An empty table if the file is not there.
  Result<JsonDocument> ReadTable(const Path& folder, const Path& name) const {
    const std::string text = TRY(Read(folder, name)).value_or("");
    const bool is_toml = text.empty() || name.extension() == ".toml";
    return (is_toml ? ParseToml(text) : ParseYaml(text)).While((folder / name).string());
  }

  Status ReadYarnrcYml(const Path& folder) {
    const JsonDocument table = TRY(ReadTable(folder, ".yarnrc.yml"));
    settings_.AddTable(table.root(), folder / ".yarnrc.yml");
    for (const auto& [scope, each] : table["npmScopes"].Members())
      AddScope(scope, each["npmRegistryServer"], folder / ".yarnrc.yml");
    return Ok{};
  }

  Status ReadBunfig(const Path& folder, const Path& name) {
    const JsonDocument table = TRY(ReadTable(folder, name));
    settings_.AddTable(table["install"], folder / name);
    for (const auto& [scope, each] : table["install"]["scopes"].Members())
      AddScope(scope, each.IsObject() ? each["url"] : each, folder / name);
    return Ok{};
  }

 private:
  Result<std::optional<std::string>> Read(const Path& folder, const Path& name) const {
    if (folder.empty()) return std::nullopt;
    const Path file = (folder / name).lexically_normal();
    return is_in_project_ ? finder_.files().Read(file) : finder_.files().ReadOutsideProject(file);
  }
  void AddScope(std::string_view scope, JsonView url, const Path& file) {
    Consume(scope, "@");
    if (url) settings_.Add(fmt::format("@{}:registry", scope), {url.Text()}, file);
  }

  const InstallFinder& finder_;
  InstallerSettings& settings_;
  bool is_in_project_ = false;
};

/// From the top down.
std::vector<Path> FoldersDownTo(const Path& folder) {
  std::vector<Path> folders;
  for (const Path& step : folder) folders.push_back(folders.empty() ? step : folders.back() / step);
  return folders;
}

Status ReadNpmrcFiles(const InstallFinder& finder, SettingsFiles& files,
                      std::string_view installer) {
  InstallerSettings variables;
  variables.AddVariables(finder, "npm_config_");
  const auto read = [&](std::string_view key, const Path& folder, const Path& name) {
    const Path set = variables.Last(key) != nullptr ? variables.Last(key)->value.text : "";
    return set.empty() ? files.ReadLines(folder, name)
                       : files.ReadLines(set.parent_path(), set.filename());
  };
  const std::optional<Path> node = finder.FindOnPath("node");
  std::error_code ignored;
  const Path prefix = node ? canonical(*node, ignored).parent_path().parent_path() : "";
  TRY(read("globalconfig", prefix, "etc/npmrc"));
  if (installer == "pnpm") TRY(files.ReadLines(files.UserConfig(), "pnpm/rc"));
  return read("userconfig", files.Folder("HOME"), ".npmrc");
}

Status ReadNpmFiles(const InstallFinder& finder, std::string_view installer, const Path& project,
                    InstallerSettings& settings) {
  SettingsFiles files(finder, settings);
  const Path home = files.Folder("HOME");
  if (installer == "berry") {
    TRY(files.ReadYarnrcYml(home));
    for (const Path& folder : FoldersDownTo(project)) TRY(files.ReadYarnrcYml(folder));
    return Ok{};
  }
  // Yarn 1 takes a registry from its own files only if no .npmrc names one.
  if (installer == "yarn") {
    TRY(files.ReadLines(home, ".yarnrc"));
    for (const Path& folder : FoldersDownTo(project)) TRY(files.ReadLines(folder, ".yarnrc"));
  }
  TRY(ReadNpmrcFiles(finder, files, installer));
  if (installer == "yarn") {
    for (const Path& folder : FoldersDownTo(project)) TRY(files.ReadLines(folder, ".npmrc"));
  }
  if (installer == "bun") {
    for (const Path& folder : {home, files.Folder("XDG_CONFIG_HOME")})
      TRY(files.ReadBunfig(folder, ".bunfig.toml"));
  }
  files.EnterProject();
  TRY(files.ReadLines(project, ".npmrc"));
  if (installer == "bun") TRY(files.ReadBunfig(project, "bunfig.toml"));
  if (installer == "pnpm") {
    const JsonDocument table = TRY(files.ReadTable(project, "pnpm-workspace.yaml"));
    settings.AddTable(table.root(), project / "pnpm-workspace.yaml");
  }
  return Ok{};
}

}  // namespace

void InstallerSettings::Add(std::string_view key, Word value, std::string origin) {
  list_.push_back({KeyOf(key), std::move(value), std::move(origin)});
}

void InstallerSettings::AddLines(std::string_view text, const Path& file,
                                 std::string_view sections) {
  const bool is_pips = !sections.empty();
  std::map<std::string_view, std::vector<Setting>> by_section;
  std::string_view section;
  for (const std::string_view line : NonEmptyLines(text)) {
    std::string_view rest = Trim(line);
    std::vector<Setting>& found = by_section[section];
    if (rest.empty() || rest.starts_with('#') || rest.starts_with(';')) continue;
    if (rest.starts_with('[')) {
      section = Cut(rest.substr(1), "]").first;
    } else if (is_pips && line.front() != rest.front() && !found.empty()) {
      found.back().value.text += fmt::format(" {}", rest);
    } else {
      const std::string_view key = Unquoted(TakeUntil(rest, is_pips ? "=:" : "= \t"));
      rest = Trim(rest);
      if (!Consume(rest, "=")) Consume(rest, ":");
      if (!is_pips) rest = Cut(Cut(rest, " ;").first, " #").first;
      found.push_back({KeyOf(Cut(key, "[]").first), {std::string(Unquoted(rest))}, file});
    }
  }
  for (const std::string_view each : Split(sections, " "))
    std::ranges::move(by_section[each], std::back_inserter(list_));
}

void InstallerSettings::AddTable(JsonView table, const Path& file) {
  for (const auto& [key, value] : table.Members()) {
    for (const JsonView item : value.IsArray() ? value.Items() : std::vector{value}) {
      const JsonView plain = item["url"] ? item["url"] : item;
      // Of uv's indexes, one may be marked as the default.
      Add(item["default"].IsTrue() ? "default-index" : key,
          {plain.String() ? plain.Text() : plain.Dump()}, file);
    }
  }
}

void InstallerSettings::AddVariables(const InstallFinder& finder, std::string_view prefix) {
  for (const auto& [name, variable] : finder.variables()) {
    if (!variable.is_exported || variable.value.text.empty() || !ToLower(name).starts_with(prefix))
      continue;
    Add(name.substr(prefix.size()), variable.value, variable.is_inherited ? "$" + name : "");
  }
}

void InstallerSettings::AddFlags(const Arguments& arguments) {
  for (const Flag& flag : arguments.flags()) {
    Add(flag.name, flag.value);
    if (flag.name.starts_with("--no-") && flag.value.text.empty())
      Add(flag.name.substr(5), {"false"});
  }
}

std::vector<Setting> InstallerSettings::All(std::string_view keys) const {
  std::vector<Setting> found;
  std::ranges::copy_if(list_, std::back_inserter(found),
                       [&](const Setting& setting) { return HasKeyAmong(setting, keys); });
  return found;
}

const Setting* InstallerSettings::Last(std::string_view keys) const {
  for (const Setting& setting : std::views::reverse(list_)) {
    if (HasKeyAmong(setting, keys)) return &setting;
  }
  return nullptr;
}

bool InstallerSettings::IsOn(std::string_view keys) const {
  const Setting* setting = Last(keys);
  return setting != nullptr && !IsAmong(ToLower(setting->value.text), "false no off 0 n f");
}

Result<std::string> InstallerSettings::Text(std::string_view keys) const {
  const Setting* setting = Last(keys);
  return setting == nullptr ? std::string() : TextOf(setting->value);
}

Result<std::vector<std::string>> InstallerSettings::Items(std::string_view keys,
                                                          std::string_view separators) const {
  std::vector<std::string> items;
  for (const Setting& setting : All(keys)) {
    const std::string text = TRY(TextOf(setting.value));
    for (const std::string_view item : Words(text, separators)) items.emplace_back(item);
  }
  return items;
}

std::string MachineVersionOf(const std::string& program) {
  static std::mutex mutex;
  static std::map<std::string, std::string> versions;
  const std::scoped_lock lock(mutex);
  const auto [slot, is_new] = versions.try_emplace(program);
  if (const std::optional<Path> file = is_new ? FindProgram(program) : std::nullopt) {
    const auto output = RunProcess({*file, {"--version"}, CurrentEnvironment()});
    if (output && output->status == 0) slot->second = Trim(output->out);
  }
  return slot->second;
}

Result<ChosenRegistry> RegistryIn(const Setting& setting, Ecosystem ecosystem, bool is_main) {
  ChosenRegistry registry{ecosystem, TRY(TextOf(setting.value)), setting.origin, is_main};
  // uv's indexes may have names.
  const auto [name, url] = Cut(registry.url, "=");
  if (!url.empty() && IsAlphanumericOr(name, "-_.")) registry.url = std::string(url);
  return registry;
}

Result<Timestamp> CutoffIn(std::string_view text) {
  if (const std::optional<Timestamp> time = ParseTimestamp(text)) return *time;
  const std::string lower = ToLower(text);
  std::string_view span = lower;
  if (!Consume(span, "pt")) Consume(span, "p");
  const std::optional<std::uint64_t> count = ParseUnsigned(TakeUntil(span, " dhmw"));
  for (const auto& [units, seconds] : {std::pair("w week weeks", 7 * kSecondsPerDay),
                                       {"d day days", kSecondsPerDay},
                                       {"h hour hours", kSecondsPerHour},
                                       {"m minute minutes", 60}}) {
    if (count && *count < 1'000'000 && IsAmong(Trim(span), units))
      return Now() - (static_cast<Timestamp>(*count) * seconds);
  }
  return Error(Code::kBadInput, "'{:.100}' is not a date that can be read", text)
      .Hint("write it like 2025-01-31T00:00:00Z");
}

Result<InstallerSettings> LoadNpmSettings(const InstallFinder& finder, std::string_view installer,
                                          const Path& project) {
  InstallerSettings written;
  TRY(ReadNpmFiles(finder, installer, project, written));
  InstallerSettings settings;
  for (const Setting& setting : written.list())
    settings.Add(setting.key, WithVariablesReplaced(finder, setting.value.text), setting.origin);
  if (installer != "berry") settings.AddVariables(finder, "npm_config_");
  if (IsAmong(installer, "yarn berry")) settings.AddVariables(finder, "yarn_");
  if (IsAmong(installer, "pnpm bun"))
    settings.AddVariables(finder, fmt::format("{}_config_", installer));
  return settings;
}

Result<InstallerSettings> LoadPipSettings(const InstallFinder& finder, const Path& prefix) {
  InstallerSettings settings;
  SettingsFiles files(finder, settings);
  const Path named = finder.Variable("PIP_CONFIG_FILE").value_or(Word()).text;
  std::vector<Path> places = {"/etc/xdg/pip", "/etc"};
  if (named.empty() && !files.Folder("HOME").empty())
    places.insert(places.end(), {files.Folder("HOME") / ".pip", files.UserConfig() / "pip"});
  places.push_back(prefix);
  // A command's own section wins over [global], whichever file it is in.
  for (const char* section : {"global", "install"}) {
    if (named == "/dev/null") break;
    for (const Path& folder : places) TRY(files.ReadLines(folder, "pip.conf", section));
    TRY(files.ReadLines(named.parent_path(), named.filename(), section));
  }
  settings.AddVariables(finder, "pip_");
  return settings;
}

Result<InstallerSettings> LoadUvSettings(const InstallFinder& finder, const Path& project,
                                         bool is_uv_pip, bool reads_files) {
  InstallerSettings settings;
  SettingsFiles files(finder, settings);
  const auto read = [&](const Path& folder, const Path& name) -> Status {
    const JsonDocument file = TRY(files.ReadTable(folder, name));
    const JsonView table = name == "pyproject.toml" ? file["tool"]["uv"] : file.root();
    settings.AddTable(table, folder / name);
    if (is_uv_pip) settings.AddTable(table["pip"], folder / name);
    return Ok{};
  };
  const Path named = finder.Variable("UV_CONFIG_FILE").value_or(Word()).text;
  if (!named.empty()) {
    TRY(read(named.parent_path(), named.filename()));
  } else if (reads_files && !finder.Variable("UV_NO_CONFIG")) {
    TRY(read("/etc", "uv/uv.toml"));
    TRY(read(files.UserConfig(), "uv/uv.toml"));
    files.EnterProject();
    TRY(read(project, "pyproject.toml"));
    TRY(read(project, "uv.toml"));
  }
  settings.AddVariables(finder, "uv_");
  return settings;
}

}  // namespace tidegate::hook
