#include "resolver/pypi/formats/package_folder.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/json_writer.h"
#include "core/limits.h"
#include "core/pypi/core_metadata.h"
#include "core/pypi/requirement.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/pypi/formats/ini_file.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/python_source.h"

namespace tidegate::pypi::formats {
namespace {

using Texts = std::vector<std::string>;
using TextTable = std::map<std::string, std::string>;

/// What setuptools is told, in whichever file.
struct SetupSettings {
  /// "name", "version" and "requires-python".
  TextTable fields;
  /// "attr" or "file", with its value.
  TextTable version_source;
  /// By extra, with "" for the project's own: requirements, and files of them.
  std::map<std::string, Texts> needs;
  std::map<std::string, Texts> need_files;
  std::map<std::string, TextTable> entry_points;
  TextTable package_folders;
  Texts search_folders;
  bool computes_needs = false;
  bool computes_extras = false;
};

/// The lines of a value, or if it has only one, its parts.
Texts ItemsOf(std::string_view value, std::string_view separator) {
  Texts items;
  for (const std::string_view item : Words(value, Contains(value, "\n") ? "\r\n" : separator)) {
    const std::string_view text = Trim(Cut(item, " #").first);
    if (!text.empty() && !text.starts_with('#')) items.emplace_back(text);
  }
  return items;
}

void AddPairs(const Texts& lines, TextTable& table) {
  for (const std::string& line : lines) {
    const auto [key, value] = Cut(line, "=");
    table[std::string(Trim(key))] = Trim(value);
  }
}

/// `key` is an extra, perhaps with a marker after a colon.
Status AddNeeds(std::string_view key, const Texts& texts, SetupSettings& settings) {
  const auto [extra, condition] = Cut(key, ":");
  Texts& list = settings.needs[std::string(extra)];
  for (const std::string& text : texts) {
    const auto [wanted, own] = Cut(text, ";");
    const std::string marker =
        own.empty() ? std::string(condition) : fmt::format("({}) and ({})", own, condition);
    list.push_back(condition.empty() ? text : fmt::format("{} ; {}", wanted, marker));
    TRY(Requirement::Parse(list.back()));
  }
  return Ok{};
}

Status ReadCfgNeeds(const std::string& extra, std::string_view value, SetupSettings& settings) {
  if (Consume(value, "file:")) {
    settings.need_files[extra] = ItemsOf(value, ",");
    return Ok{};
  }
  // On one line, a semicolon parts two requirements, unless a marker follows it.
  return AddNeeds(extra, ItemsOf(value, Requirement::Parse(value) ? "\n" : ";"), settings);
}

void ReadCfgMetadata(const std::string& key, const std::string& value, SetupSettings& settings) {
  const auto [directive, place] = Cut(value, ":");
  if (key == "version" && IsAmong(directive, "attr file")) {
    settings.version_source[std::string(directive)] = Trim(place);
  } else if (key == "name" || (key == "version" && Version::Parse(value))) {
    settings.fields[key] = Trim(value);
  }
}

Status ReadCfgSetting(const IniSetting& setting, SetupSettings& settings) {
  const std::string key = ReplaceAll(setting.key, "-", "_");
  if (setting.section == "metadata") ReadCfgMetadata(key, setting.value, settings);
  if (setting.section == "options.extras_require")
    return ReadCfgNeeds(setting.key, setting.value, settings);
  if (setting.section == "options.entry_points")
    AddPairs(ItemsOf(setting.value, ","), settings.entry_points[setting.spelling]);
  if (setting.section == "options.packages.find" && key == "where")
    settings.search_folders = ItemsOf(setting.value, ",");
  if (setting.section != "options") return Ok{};
  if (key == "install_requires") return ReadCfgNeeds("", setting.value, settings);
  if (key == "python_requires") settings.fields["requires-python"] = Trim(setting.value);
  if (key == "package_dir") AddPairs(ItemsOf(setting.value, ","), settings.package_folders);
  return Ok{};
}

/// setup() takes a string of lines wherever it takes a list.
Texts LinesIn(JsonView value) {
  return ItemsOf(Join(value.Strings(), "\n"), "\n");
}

/// False if only running the script tells what the argument means.
bool ReadSetupArgument(const std::string& key, JsonView value, SetupSettings& settings) {
  if (!value) return false;
  if (key == "install_requires") {
    settings.needs.erase("");
    return static_cast<bool>(AddNeeds("", LinesIn(value), settings));
  }
  if (value.String() && (key == "name" || (key == "version" && Version::Parse(value.Text()))))
    settings.fields[key] = value.Text();
  if (key == "python_requires" && SpecifierSet::Parse(value.Text()))
    settings.fields["requires-python"] = value.Text();
  for (const auto& [name, entry] : value.Members()) {
    if (key == "extras_require" && !AddNeeds(name, LinesIn(entry), settings)) return false;
    if (key == "entry_points") AddPairs(LinesIn(entry), settings.entry_points[std::string(name)]);
    if (key == "package_dir") settings.package_folders[std::string(name)] = entry.Text();
  }
  return true;
}

void ReadSetupCall(const SetupCall& call, SetupSettings& settings) {
  // pbr takes the requirements from files of its own choice.
  settings.computes_needs = call.has_unknown || call.arguments.contains("pbr");
  settings.computes_extras = settings.computes_needs;
  for (const auto& [key, json] : call.arguments) {
    const Result<JsonDocument> value = JsonDocument::Parse(json);
    if (ReadSetupArgument(key, value ? value->root() : JsonView(), settings)) continue;
    settings.computes_needs |= key == "install_requires";
    settings.computes_extras |= key == "extras_require";
  }
}

/// A wheel lists the needs of its extras among its own, with markers.
Status ReadBuiltMetadata(std::string_view text, SetupSettings& settings) {
  const std::optional<CoreMetadata> metadata = CoreMetadata::Parse(text);
  if (!metadata) return Error(Code::kBadInput, "it is no METADATA file");
  settings.fields["name"] = metadata->First("Name");
  settings.fields["version"] = metadata->First("Version");
  settings.fields["requires-python"] = metadata->First("Requires-Python");
  settings.needs.clear();
  settings.need_files.clear();
  settings.computes_needs = settings.computes_extras = false;
  for (const std::string_view extra : metadata->All("Provides-Extra"))
    settings.needs[NormalizeName(extra)];
  for (const std::string_view line : metadata->All("Requires-Dist")) {
    Requirement requirement = TRY(Requirement::ParsePublished(line));
    const std::string marker = requirement.marker.ToString();
    const std::string_view extra = Cut(Cut(marker, "extra == \"").second, "\"").first;
    const std::string clause = fmt::format("extra == \"{}\"", extra);
    if (marker == clause) {
      requirement.marker = {};
    } else if (!extra.empty()) {
      requirement.marker = TRY(Marker::Parse(ReplaceAll(marker, " and " + clause, "")));
    }
    settings.needs[NormalizeName(extra)].push_back(requirement.ToString());
  }
  return Ok{};
}

Json TableOf(const TextTable& table) {
  Json json = Json::Object();
  for (const auto& [key, value] : table) json.Add(key, value);
  return json;
}

/// Beside a [project] table, setuptools is heard only on the fields that it calls dynamic.
Json ProjectTableOf(const SetupSettings& settings, JsonView pyproject) {
  Json project = Json::Object();
  const auto add = [&](std::string_view key, Json value) {
    if (!pyproject["project"] || IsDynamic(pyproject, key)) project.Add(key, std::move(value));
  };
  add("dynamic", Texts{"version", "dependencies", "optional-dependencies"});
  for (const auto& [key, value] : settings.fields) add(key, value);
  Json extras = Json::Object();
  Texts base;
  for (const auto& [extra, list] : settings.needs) {
    if (extra.empty()) base = list;
    if (!extra.empty()) extras.Add(extra, list);
  }
  if (!settings.computes_needs) add("dependencies", base);
  if (!settings.computes_extras) add("optional-dependencies", std::move(extras));
  Json groups = Json::Object();
  for (const auto& [group, table] : settings.entry_points) groups.Add(group, TableOf(table));
  add("entry-points", std::move(groups));
  if (const auto scripts = settings.entry_points.find("console_scripts");
      scripts != settings.entry_points.end()) {
    add("scripts", TableOf(scripts->second));
  }
  return project;
}

Json SetuptoolsTableOf(const SetupSettings& settings) {
  Json dynamic = Json::Object({{"version", TableOf(settings.version_source)}});
  Json extras = Json::Object();
  for (const auto& [extra, paths] : settings.need_files) {
    (extra.empty() ? dynamic : extras)
        .Add(extra.empty() ? "dependencies" : extra, Json::Object({{"file", paths}}));
  }
  if (settings.need_files.size() > settings.need_files.count(""))
    dynamic.Add("optional-dependencies", std::move(extras));
  const Json search = Json::Object({{"where", settings.search_folders}});
  return Json::Object({{"dynamic", dynamic},
                       {"package-dir", TableOf(settings.package_folders)},
                       {"packages", Json::Object({{"find", search}})}});
}

/// `first`, and what only `second` has.
Json Merged(JsonView first, JsonView second) {
  if (!first.IsObject() || !second.IsObject()) return Json(first ? first : second);
  Json merged = Json::Object();
  for (const auto& [key, value] : first.Members()) merged.Add(key, Merged(value, second[key]));
  for (const auto& [key, value] : second.Members()) {
    if (!first[key]) merged.Add(key, Json(value));
  }
  return merged;
}

/// Many hold only the settings of other tools, which need not be readable here.
Result<std::string> ReadSetupCfg(const ProjectFiles& files, const std::string& path) {
  Result<std::optional<std::string>> text = ReadText(files, path, limits::kManifestBytes);
  if (text) return text->value_or("");
  const std::string bytes = TRY(files.read(path, limits::kManifestBytes)).value_or("");
  if (!Contains(bytes, "[metadata]") && !Contains(bytes, "[options")) return "";
  return std::move(text).error();
}

/// Nothing if the folder has no setup.cfg or setup.py that describes a package.
Result<std::optional<SetupSettings>> ReadSetupFiles(const ProjectFiles& files,
                                                    const std::string& folder,
                                                    PackageFolder& package) {
  SetupSettings settings;
  const std::string cfg = JoinPath(folder, "setup.cfg");
  const std::string script = JoinPath(folder, "setup.py");
  const std::string text = TRY(ReadSetupCfg(files, cfg));
  bool has_options = false;
  for (const IniSetting& setting : IniSettings(text)) {
    has_options = has_options || setting.section.starts_with("options");
    if (setting.section == "options" &&
        IsAmong(setting.key, "cffi_modules cmdclass entry_points scripts")) {
      package.needs_build_for = fmt::format("{} in {}", setting.key, cfg);
    }
    TRY(ReadCfgSetting(setting, settings).While(fmt::format("{}: {}", cfg, setting.spelling)));
  }
  const SetupCall call =
      SetupCall::In(TRY(files.read(script, limits::kManifestBytes)).value_or(""));
  if (call.HasArguments()) package.needs_build_for = script;
  const bool has_name = settings.fields.contains("name");
  const bool has_project = static_cast<bool>(package.pyproject()["project"]);
  if (!call.HasArguments() && !has_name && !has_options) return std::nullopt;
  if (!has_project) package.file = has_name || !call.HasArguments() ? cfg : script;
  ReadSetupCall(call, settings);
  // It stands in until the script has been run.
  const Result<PackageId> own = PackageId::Parse(kEcosystem, BaseName(folder));
  settings.fields.try_emplace("name", own ? own->name() : "project");
  return settings;
}

bool UsesSetuptools(JsonView pyproject) {
  const std::string backend = pyproject["build-system"]["build-backend"].Text();
  if (backend.empty()) return !pyproject["tool"]["poetry"];
  // A backend in the project's own tree is as a rule a wrapper around it.
  return backend.starts_with("setuptools") || backend.starts_with("pbr") ||
         pyproject["build-system"]["backend-path"];
}

}  // namespace

bool IsDynamic(JsonView pyproject, std::string_view key) {
  return std::ranges::count(pyproject["project"]["dynamic"].Strings(), key) > 0;
}

Result<PackageFolder> PackageFolder::Read(const ProjectFiles& files, const std::string& folder,
                                          std::string_view metadata) {
  const std::string path = JoinPath(folder, "pyproject.toml");
  const std::optional<JsonDocument> own = TRY(ReadDocument(files, path, limits::kManifestBytes));
  PackageFolder package{own ? *own : TRY(JsonDocument::Parse("{}")), own ? path : ""};
  const JsonView pyproject = package.pyproject();
  std::optional<SetupSettings> settings;
  if (UsesSetuptools(pyproject)) settings = TRY(ReadSetupFiles(files, folder, package));
  if (!metadata.empty()) {
    if (!settings) settings.emplace();
    TRY(ReadBuiltMetadata(metadata, *settings)
            .While("what the build of " + package.file + " gave"));
  }
  if (!settings) return package;

  const Json more =
      Json::Object({{"build-system", Json::Object()},
                    {"project", ProjectTableOf(*settings, pyproject)},
                    {"tool", Json::Object({{"setuptools", SetuptoolsTableOf(*settings)}})}});
  const JsonDocument added = TRY(JsonDocument::Parse(more.Compact()));
  package.document = TRY(JsonDocument::Parse(Merged(pyproject, added.root()).Compact()));
  return package;
}

}  // namespace tidegate::pypi::formats
