#include "core/npm/traits.h"

#include "core/npm/semver.h"
#include "core/process.h"
#include "core/text.h"

namespace tidegate::npm {
namespace {

/// Capitals and odd punctuation are barred from new names, but old packages have them.
bool IsNamePart(std::string_view part) {
  return !part.empty() && !part.starts_with('.') && IsAlphanumericOr(part, "-_.!~*'()");
}

bool IsPackageName(std::string_view name) {
  if (Consume(name, "@")) {
    const auto [scope, rest] = Cut(name, "/");
    return IsNamePart(scope) && IsNamePart(rest);
  }
  return IsNamePart(name) && !name.starts_with('_') && ToLower(name) != "node_modules";
}

std::optional<std::string> NormalVersion(std::string_view text) {
  const std::optional<Version> version = Version::Parse(text);
  return version ? std::optional(version->ToString()) : std::nullopt;
}

std::string FindRegistry(AskProgram ask) {
  // Under `npm run`, the project's .npmrc has been copied into npm_config_* variables.
  const std::string_view unset = GetEnv("npm_execpath") ? "npm_" : "";
  return std::string(Trim(ask("npm", {"config", "get", "registry"}, unset)));
}

}  // namespace

constinit const EcosystemTraits kTraits = {
    .name = "npm",
    .title = "npm",
    .rank = 0,
    .signs_releases = true,
    .is_essential = true,
    .example_spec = "express@^4",
    .is_valid_name = IsPackageName,
    .normalize_version = NormalVersion,
    .purl_type = "npm",
    .osv_name = "npm",
    .installers = "npm pnpm yarn berry bun",
    .installer_tools = "node_modules/@npmcli/run-script/lib/node-gyp-bin",
    .runtime = "node",
    .find_registry = FindRegistry,
};

}  // namespace tidegate::npm
