#include "core/npm/traits.h"

#include "core/embedded.h"
#include "core/npm/operator_settings.h"
#include "core/npm/registry_signature.h"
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

/// Advisories also write "1.2" for "1.2.0".
std::optional<Version> ParseBound(std::string_view text) {
  if (std::optional<Version> version = Version::Parse(text)) return version;
  if (text.empty() || !IsDigit(text.back())) return std::nullopt;
  const auto partial = PartialVersion::Parse(text, Syntax::kLoose);
  return partial ? std::optional(partial->version) : std::nullopt;
}

std::string NormalizeBound(std::string_view text) {
  const std::optional<Version> version = ParseBound(text);
  return version ? version->ToString() : "";
}

std::partial_ordering CompareWithBound(std::string_view version, std::string_view bound) {
  const std::optional<Version> a = ParseBound(version);
  const std::optional<Version> b = ParseBound(bound);
  return a && b ? std::partial_ordering(*a <=> *b) : std::partial_ordering::unordered;
}

Result<VersionTest> ParseListedRange(std::string_view text) {
  constexpr RangeOptions kOptions{.syntax = Syntax::kStrict, .include_prerelease = true};
  auto range = Range::Parse(text, kOptions);
  if (!range) return VersionTest();
  for (const std::string_view part : Split(text, "||")) {
    const auto alternative = Range::Parse(part, kOptions);
    if (alternative && !alternative->Intersects(*alternative))
      return EmptyRange("join alternatives with ||, as in 1.0.0 || 1.0.1");
  }
  return [range = *std::move(range)](std::string_view version) {
    const auto parsed = Version::Parse(version);
    return parsed && range.Includes(*parsed);
  };
}

Status CheckSigningKeys(const std::vector<std::string>& keys) {
  TRY(RegistryKeys::Pinned(keys));
  return Ok{};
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
    .example_patterns = "left-pad @scope/* rc@<1.3",
    .is_valid_name = IsPackageName,
    .normalize_version = NormalVersion,
    .normalize_bound = NormalizeBound,
    .compare_versions = CompareWithBound,
    .parse_range = ParseListedRange,
    .purl_type = "npm",
    .osv_name = "npm",
    .check_signing_keys = CheckSigningKeys,
    .installers = "npm pnpm yarn berry bun",
    .installer_tools = "node_modules/@npmcli/run-script/lib/node-gyp-bin",
    .runtime = "node",
    .find_registry = FindRegistry,
    .read_operator_settings = ReadOperatorSettings,
    .borrowed_hashes_table = "npm_hashes",
    .lore = {.popular = [] { return EMBEDDED_FILE(popular_npm); },
             .established = [] { return EMBEDDED_FILE(established_npm); },
             .language_words = "js node nodejs npm",
             .customary_suffix = "js",
             .has_scopes = true,
             .has_large_trees = true,
             .feed_layouts = "download-counts"},
};

}  // namespace tidegate::npm
