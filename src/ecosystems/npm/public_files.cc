#include "ecosystems/npm/public_files.h"

#include <algorithm>
#include <array>
#include <functional>

#include "core/text.h"
#include "core/toml.h"
#include "core/tree_path.h"
#include "core/unicode.h"
#include "core/yaml.h"
#include "ecosystems/npm/own_scripts.h"
#include "ecosystems/npm/settings.h"
#include "resolver/npm/lockfiles/patches.h"
#include "resolver/public_text.h"
#include "verifier/unified_diff.h"

namespace tidegate::npm {
namespace {

constexpr std::string_view kReadInPackageJson =
    "name version private license bin os cpu libc engines devEngines packageManager workspaces "
    "catalog catalogs dependencies devDependencies optionalDependencies peerDependencies "
    "peerDependenciesMeta dependenciesMeta bundleDependencies bundledDependencies overrides "
    "resolutions patchedDependencies pnpm allowScripts trustedDependencies installConfig flat "
    "gypfile";

Result<std::string> ReadPartsOfPackageJson(const std::string& text) {
  const JsonDocument manifest = TRY(JsonDocument::Parse(text));
  bool has_dropped = false;
  Json kept = OnlyKeys(manifest.root(), Words(kReadInPackageJson), has_dropped);
  // All that is asked of these is what kind of work they do, and whether they patch packages.
  const std::optional<std::string> patches = PatchPackageFolder(manifest.root());
  Json scripts = Json::Object();
  for (const char* name : {"preinstall", "install", "postinstall", "prepare"}) {
    const std::string command = manifest["scripts"][name].Text();
    if (patches && IsAmong(name, "prepare")) {
      scripts.Add(name, fmt::format("patch-package --patch-dir {} && {}", *patches,
                                    PublicCommandFor(command)));
    } else if (!command.empty()) {
      scripts.Add(name, PublicCommandFor(command));
    }
  }
  return has_dropped ? kept.Add("scripts", std::move(scripts)).Compact() : text;
}

/// Only the settings that shape what is installed.
std::string PublicLines(const std::string& file, std::string_view text) {
  std::string kept;
  for (const Setting& setting : ReadSettingLines(file, text)) {
    if (setting.Is("pnpmfile global-pnpmfile")) kept += setting.key + "=\n";
    if (!IsReadByTidegate(setting)) continue;
    const std::string_view sign = setting.values.size() > 1 ? "[]=" : "=";
    for (const std::string& value : setting.values)
      kept += fmt::format("{}{}{}\n", setting.key, file == ".yarnrc" ? " " : sign, value);
  }
  return kept;
}

Result<std::string> PublicBunfig(std::string_view text) {
  const JsonDocument settings = TRY(ParseToml(text));
  TomlEntries kept = settings["install"].Members();
  std::erase_if(
      kept, [](const auto& each) { return !IsReadByTidegate({.key = std::string(each.first)}); });
  return "[install]\n" + TomlPairs(kept, "\n") + "\n";
}

/// Without the settings of yarn or pnpm that are about registries and the way to them.
Result<std::string> PublicYamlSettings(std::string_view text) {
  constexpr auto kPrivateWords = std::to_array<std::string_view>(
      {"auth", "token", "password", "key", "proxy", "network", "registr", "scopes"});
  const JsonDocument settings = TRY(ParseYaml(text));
  Json kept = Json::Object();
  for (const auto& [key, value] : settings.root().Members()) {
    const std::string name = ToLower(key);
    if (std::ranges::none_of(kPrivateWords,
                             [&](std::string_view word) { return Contains(name, word); }))
      kept.Add(key, Json(value));
  }
  Json ages = Json::Object();
  for (const auto& [scope, table] : settings["npmScopes"].Members()) {
    if (const JsonView age = table["npmMinimalAgeGate"])
      ages.Add(scope, Json::Object({{"npmMinimalAgeGate", age.Text()}}));
  }
  if (ages.Compact() != "{}") kept.Add("npmScopes", std::move(ages));
  // JSON is YAML too.
  return kept.Compact();
}

}  // namespace

Result<std::optional<std::string>> PublicText(const std::string& path, const std::string& bytes) {
  const std::string_view name = BaseName(path);
  if (name == "package.json") return TRY(PublicParts(path, bytes, ReadPartsOfPackageJson));
  if (IsPatchFileName(name)) {
    // It becomes part of the image, so nothing can be left out of it.
    if (!IsUtf8(bytes)) return Error(Code::kBadInput, "{} is not UTF-8", path).Hint("save it so");
    TRY(ParseUnifiedDiff(bytes).While(path));
    return bytes;
  }
  if (name == ".npmrc" || name == ".yarnrc")
    return TRY(PublicParts(path, bytes, std::bind_front(PublicLines, std::string(name))));
  if (name == "bunfig.toml") return TRY(PublicParts(path, bytes, PublicBunfig));
  if (name == ".yarnrc.yml" || name == "pnpm-workspace.yaml")
    return TRY(PublicParts(path, bytes, PublicYamlSettings));
  if (name.ends_with(".cjs") || name.ends_with(".mjs") || name.ends_with(".lockb") ||
      name == "binding.gyp")
    return std::string();
  return std::nullopt;
}

}  // namespace tidegate::npm
