#include "gate/policy.h"

#include <algorithm>

#include "core/embedded.h"
#include "core/text.h"
#include "core/toml.h"

namespace tidegate {
namespace {

std::string WithoutCredential(std::string_view key, std::string_view text) {
  // A proxy's address need not have a scheme, and its password may hold any character.
  if (const std::size_t at = text.rfind('@'); key == "proxy" && at != std::string_view::npos) {
    const std::size_t scheme_end = text.substr(0, at).find("://");
    const std::size_t kept = scheme_end == std::string_view::npos ? 0 : scheme_end + 3;
    return fmt::format("{}{}", text.substr(0, kept), text.substr(at + 1));
  }
  // For chat services, a webhook's path is its password.
  if (key == "webhook" && !text.empty()) {
    const Result<Url> url = Url::Parse(text);
    return url ? url->origin() + "/..." : "...";
  }
  return Contains(text, "//") ? WithoutSecrets(text) : std::string(text);
}

/// The value in force under `name`.
Json Merged(std::string_view name, JsonView defaults, JsonView given) {
  const JsonView value = given ? given : defaults;
  if (value.String()) return WithoutCredential(name, value.Text());
  if (value.IsArray()) {
    Json items = Json::Array();
    for (const JsonView item : value.Items()) items.Push(Merged(name, {}, item));
    return items;
  }
  if (!value.IsObject()) return Json(value);
  Json table = Json::Object();
  for (const auto& [key, member] : defaults.Members()) {
    table.Add(key, Merged(key, member, given[key]));
  }
  for (const auto& [key, member] : given.Members()) {
    if (!defaults[key]) table.Add(key, Merged(key, {}, member));
  }
  return table;
}

std::string TomlValue(JsonView value) {
  std::vector<std::string> parts;
  for (const JsonView item : value.Items()) parts.push_back(TomlValue(item));
  for (const auto& [key, member] : value.Members()) {
    parts.push_back(fmt::format("{} = {}", key, TomlValue(member)));
  }
  if (value.IsArray()) return "[" + Join(parts, ", ") + "]";
  if (value.IsObject()) return "{ " + Join(parts, ", ") + " }";
  return value.String() ? TomlString(value.Text()) : value.Dump();
}

}  // namespace

const RegistryPolicy& EcosystemPolicy::RegistryFor(const PackageId& package) const {
  for (const Binding& binding : bindings) {
    if (std::ranges::any_of(binding.names,
                            [&](auto& name) { return NameMatches(name, package); })) {
      return binding.registry;
    }
  }
  return main;
}

const EcosystemPolicy& Policy::For(Ecosystem ecosystem) const {
  static const EcosystemPolicy none;
  const auto found = ecosystems.find(ecosystem);
  return found == ecosystems.end() ? none : found->second;
}

Verdict Policy::VerdictOf(Rule rule) const {
  if (const std::optional<Verdict> fixed = FixedVerdictOf(rule)) return *fixed;
  return rules.at(rule);
}

std::int64_t Policy::ListingMaxAgeSeconds() const {
  constexpr std::int64_t kAsLongAsInstallersCacheOne = 300;
  return std::min(kAsLongAsInstallersCacheOne, metadata_max_age_hours * kSecondsPerHour);
}

Json ToJson(const Policy& policy) {
  const JsonDocument defaults = *ParseToml(EMBEDDED_FILE(default_policy));
  const JsonDocument given = *ParseToml(policy.text);
  // The environment has a say in these.
  const JsonDocument feeds =
      *JsonDocument::Parse(Json::Object({{"max_age_days", policy.feeds.max_age_days},
                                         {"public", policy.feeds.use_public},
                                         {"public_url", policy.feeds.public_url}})
                               .Compact());
  Json json = Json::Object();
  for (const auto& [key, table] : defaults.root().Members()) {
    if (key == "rules") continue;
    json.Add(key, key == "feeds" ? Merged(key, feeds.root(), given[key])
                                 : Merged(key, table, given[key]));
  }
  // An ecosystem need not have a table among the defaults.
  for (const Ecosystem ecosystem : RegistryEcosystems()) {
    const std::string_view key = NameOf(ecosystem);
    if (!defaults[key] && given[key]) json.Add(key, Merged(key, {}, given[key]));
  }
  // It has no default: in TOML, no [[forge]] could be added after `forge = []`.
  if (const JsonView forges = given["forge"]) json.Add("forge", Merged("forge", {}, forges));
  Json rules = Json::Object();
  for (const auto& [rule, verdict] : policy.rules) rules.Add(NameOf(rule), NameOf(verdict));
  return json.Add("rules", std::move(rules));
}

std::string ToToml(const Policy& policy) {
  const JsonDocument json = *JsonDocument::Parse(ToJson(policy).Compact());
  std::string top;
  std::string tables;
  const auto line = [](std::string_view key, JsonView value) {
    return fmt::format("{} = {}\n", key, TomlValue(value));
  };
  for (const auto& [name, table] : json.root().Members()) {
    if (!table.IsObject()) {
      top += line(name, table);
      continue;
    }
    tables += fmt::format("\n[{}]\n", name);
    for (const auto& [key, value] : table.Members()) tables += line(key, value);
  }
  return top + tables;
}

std::vector<std::string> ScriptPolicy::GrantedPaths(const Release& release) const {
  std::vector<std::string> paths;
  for (const Grant& grant : grants) {
    if (grant.packages.Covers(release))
      paths.insert(paths.end(), grant.paths.begin(), grant.paths.end());
  }
  return paths;
}

}  // namespace tidegate
