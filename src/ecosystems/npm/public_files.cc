#include "ecosystems/npm/public_files.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "core/tree_path.h"
#include "core/yaml.h"
#include "resolver/public_text.h"

namespace tidegate::npm {
namespace {

constexpr std::string_view kReadInPackageJson =
    "name version private license bin os cpu libc engines devEngines packageManager workspaces "
    "catalog catalogs dependencies devDependencies optionalDependencies peerDependencies "
    "peerDependenciesMeta dependenciesMeta bundleDependencies bundledDependencies overrides "
    "resolutions patchedDependencies pnpm";

Result<std::string> ReadPartsOfPackageJson(const std::string& text) {
  const JsonDocument manifest = TRY(JsonDocument::Parse(text));
  bool has_dropped = false;
  Json kept = OnlyKeys(manifest.root(), Words(kReadInPackageJson), has_dropped);
  // All that is asked of these is whether they exist, and whether they patch packages.
  Json scripts = Json::Object();
  for (const char* name : {"preinstall", "install", "postinstall", "prepare"}) {
    const std::string command = manifest["scripts"][name].Text();
    if (!command.empty())
      scripts.Add(name, Contains(command, "patch-package") ? "patch-package" : "...");
  }
  return has_dropped ? kept.Add("scripts", std::move(scripts)).Compact() : text;
}

/// Only the settings that shape what is installed.
std::string PublicNpmrc(std::string_view text) {
  std::string kept;
  for (const std::string_view line : NonEmptyLines(text)) {
    const std::string_view key = Trim(Cut(line, "=").first);
    if (key == "legacy-peer-deps") (kept += line) += '\n';
    if (key.ends_with("pnpmfile") && IsAlphanumericOr(key, "-")) (kept += key) += "=\n";
  }
  return kept;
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
  // JSON is YAML too.
  return kept.Compact();
}

}  // namespace

Result<std::optional<std::string>> PublicText(const std::string& path, const std::string& bytes) {
  const std::string_view name = BaseName(path);
  if (name == "package.json") return TRY(PublicParts(path, bytes, ReadPartsOfPackageJson));
  if (name == ".npmrc") return TRY(PublicParts(path, bytes, PublicNpmrc));
  if (name == ".yarnrc.yml" || name == "pnpm-workspace.yaml")
    return TRY(PublicParts(path, bytes, PublicYamlSettings));
  if (name.ends_with(".cjs") || name.ends_with(".mjs") || name.ends_with(".lockb"))
    return std::string();
  return std::nullopt;
}

}  // namespace tidegate::npm
