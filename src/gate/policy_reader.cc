#include "gate/policy_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/digest.h"
#include "core/embedded.h"
#include "core/limits.h"
#include "core/settings_reader.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/tree_path.h"
#include "gate/decision_file.h"
#include "gate/feeds/feed_settings.h"
#include "gate/home_settings.h"
#include "gate/known_paths.h"
#include "registry-mirror/oci/reference.h"

namespace tidegate {
namespace {

/// Keeps only the origin of each URL in the list.
void ReadOrigins(SettingsReader& table, std::string_view key, std::vector<std::string>& origins) {
  table.Read(key, origins);
  for (std::string& origin : origins) {
    const Result<Url> url = Url::Parse(origin);
    if (!url) return table.Reject(key, url.error().message());
    origin = url->origin();
  }
}

void ReadAccess(SettingsReader& table, std::string_view url_key, RegistryPolicy& access) {
  ReadUrl(table, url_key, access.url);
  table.Read("token_env", access.token_env);
  table.Read("allow_http", access.allow_http);
  ReadOrigins(table, "file_origins", access.file_origins);
}

void ReadForge(SettingsReader& table, ForgePolicy& forge) {
  table.Read("host", forge.host);
  forge.host = ToLower(forge.host);
  if (forge.host.empty() || !IsAlphanumericOr(forge.host, ".-:")) {
    return table.Reject("host", R"(must be a host's name, such as "forge.example")");
  }
  ReadAccess(table, "url", forge.access);
  if (!forge.access.url) {
    Result<Url> usual = Url::Parse(fmt::format("https://{}/", forge.host));
    if (!usual) return table.Reject("host", usual.error().message());
    forge.access.url = *std::move(usual);
  }

  forge.archive_path = "{repository}/archive/{ref}.tar.gz";
  table.Read("archive_path", forge.archive_path);
  if (!Contains(forge.archive_path, "{repository}") || !Contains(forge.archive_path, "{ref}")) {
    table.Reject("archive_path", "must hold {repository} and {ref}");
  }
}

ImagePolicy::Registry ReadImageRegistry(SettingsReader& table) {
  ImagePolicy::Registry registry;
  table.Read("name", registry.name);
  registry.name = ToLower(registry.name);
  if (!oci::IsRegistryName(registry.name) || !oci::NamesRegistry(registry.name + "/")) {
    table.Reject("name", R"(must be a host as image references spell it, like "registry.example")");
  }
  // Parsing a URL loads libcurl, so the usual one is made only when the registry is used.
  ReadAccess(table, "url", registry.access);
  return registry;
}

void ReadImagePolicy(SettingsReader table, const Path& policy_folder, ImagePolicy& images) {
  for (SettingsReader& entry : table.Tables("registry")) {
    ImagePolicy::Registry registry = ReadImageRegistry(entry);
    if (std::ranges::count(images.registries, registry.name, &ImagePolicy::Registry::name) > 0) {
      entry.Reject("name", fmt::format("'{}' is listed twice", registry.name));
    }
    images.registries.push_back(std::move(registry));
  }
  table.Read("default_prefix", images.default_prefix);
  if (!images.default_prefix.empty() &&
      !oci::Reference::Parse(images.default_prefix +
                             (images.default_prefix.ends_with('/') ? "name" : "/name"))) {
    table.Reject("default_prefix", R"(must be like "registry.example/library")");
  }

  table.Read("bases", images.bases);
  for (const std::string& pattern : images.bases) {
    const std::string name =
        pattern.ends_with("/*") ? pattern.substr(0, pattern.size() - 1) + "x" : pattern;
    if (const auto parsed = oci::Reference::Parse(name); !parsed || parsed->Name() != name)
      table.Reject("bases", R"(must be repositories, like "registry.example/library/*")");
  }

  std::string signing_key;
  table.Read("signing_key", signing_key);
  if (!signing_key.empty()) images.signing_key = policy_folder / signing_key;
  std::vector<std::string> trusted_keys;
  table.Read("trusted_keys", trusted_keys);
  for (const std::string& file : trusted_keys) images.trusted_keys.push_back(policy_folder / file);
  table.Read("require_signature", images.require_signature);
  if (images.require_signature && images.trusted_keys.empty()) {
    table.Reject("require_signature", "needs at least one file in trusted_keys");
  }
}

/// Gives each entry of a list to `take`, and rejects the key at the first that fails.
void ReadEach(SettingsReader& table, const std::string& key,
              const std::function<Status(const std::string&)>& take) {
  std::vector<std::string> entries;
  table.Read(key, entries);
  for (const std::string& entry : entries) {
    if (const Status taken = take(entry); !taken) {
      const Error& error = taken.error();
      return table.Reject(key, error.message() + (error.hint().empty() ? "" : "; ") + error.hint());
    }
  }
}

/// Reads the lists that a policy names, and notes their digests in it.
struct ListFolder {
  Result<std::string> Read(const std::string& file) const {
    std::string text = TRY(read(path / file));
    digests += Digest::Of(text).Hex();
    return text;
  }

  Path path;
  const PolicyFileReader& read;
  std::string& digests;
};

void ReadPatterns(SettingsReader& table, const std::string& key, const ListFolder& folder,
                  PatternList& list) {
  ReadEach(table, key, [&](const std::string& entry) -> Status {
    list.Add({TRY(ReleasePattern::Parse(entry))});
    return Ok{};
  });
  ReadEach(table, key + "_files", [&](const std::string& file) -> Status {
    return list.AddLines(TRY(folder.Read(file))).While(file);
  });
}

void ReadLists(SettingsReader table, const ListFolder& folder, Policy& policy) {
  ReadPatterns(table, "deny", folder, policy.denylist);
  ReadPatterns(table, "allow", folder, policy.allowlist);
  ReadPatterns(table, "first_party", folder, policy.first_party);
  if (policy.allowlist.NamesVersions() || policy.first_party.NamesVersions()) {
    table.Reject("allow",
                 "and first_party take names without versions; a reviewer approves a release");
  }
  ReadEach(table, "decision_files", [&](const std::string& file) -> Status {
    const std::string text = TRY(folder.read(folder.path / file));
    for (Decision& each :
         TRY(ParseDecisions(text).While(file).Hint("docs/reference/formats.md describes the file")))
      policy.decisions.push_back(std::move(each));
    return Ok{};
  });
}

void ReadLicenses(SettingsReader& table, const std::string& key, std::vector<std::string>& list) {
  ReadEach(table, key, [&](const std::string& entry) -> Status {
    // An entry that can match nothing would deny nothing, in silence.
    const std::vector<std::string_view> words = Words(entry);
    if (!IsAlphanumericOr(entry, " -.+*:") ||
        (words.size() != 1 && (words.size() != 3 || ToLower(words[1]) != "with"))) {
      return Error(Code::kBadInput, "'{}' is not an SPDX id such as AGPL-3.0", entry);
    }
    list.push_back(entry);
    return Ok{};
  });
}

void ReadGate(SettingsReader table, Policy& policy) {
  std::string mode = policy.observe_only ? "observe" : "enforce";
  table.Read("mode", mode);
  if (mode != "enforce" && mode != "observe")
    table.Reject("mode", R"(must be "enforce" or "observe")");
  policy.observe_only = mode == "observe";
  table.Read("min_release_age_days", policy.min_release_age_days, 0, 36'500);
}

void ReadRegistry(SettingsReader& table, Ecosystem kind, RegistryPolicy& registry) {
  ReadAccess(table, kind.traits().registry_key, registry);
  if (!kind.traits().signs_releases) return;
  table.Read("signing_keys", registry.signing_keys);
  const auto check = kind.traits().check_signing_keys;
  if (const Status keys = check != nullptr ? check(registry.signing_keys) : Ok{}; !keys)
    table.Reject("signing_keys", keys.error().message());
}

void ReadEcosystem(SettingsReader table, Ecosystem kind, EcosystemPolicy& ecosystem) {
  ReadRegistry(table, kind, ecosystem.main);
  for (SettingsReader& entry : table.Tables("bind")) {
    EcosystemPolicy::Binding& binding = ecosystem.bindings.emplace_back();
    ReadEach(entry, "names", [&](const std::string& name) -> Status {
      binding.names.push_back(name);
      // The names that it was meant for would be asked of the main registry.
      if (CouldMatchAName(kind, name)) return Ok{};
      return Error(Code::kBadInput, "'{}' matches no name; write it with no ecosystem or version",
                   name);
    });
    ReadRegistry(entry, kind, binding.registry);
    if (binding.names.empty()) entry.Reject("names", "must list the names to bind");
    if (!binding.registry.url) entry.Reject(kind.traits().registry_key, "must be given");
  }
}

void ReadDebian(SettingsReader table, DebianPolicy& debian) {
  ReadUrl(table, "mirror", debian.mirror);
  ReadUrl(table, "security_mirror", debian.security_mirror);
  ReadUrl(table, "snapshot_mirror", debian.snapshot_mirror);
  table.Read("keyring", debian.keyring);
}

void ReadConda(SettingsReader table, CondaPolicy& conda) {
  table.Read("enabled", conda.enabled);
  ReadAccess(table, "channel", conda.channel);
}

void ReadNetwork(SettingsReader table, Policy& policy) {
  table.Read("proxy", policy.network.proxy);
  table.Read("ca_file", policy.network.ca_file);
  table.Read("timeout_seconds", policy.network.timeout_seconds, 1, 3600);
  table.Read("retries", policy.network.retries, 0, 10);
  ReadOrigins(table, "private_origins", policy.network.private_origins);
  table.Read("metadata_max_age_hours", policy.metadata_max_age_hours, 0, 1'000'000);
}

void ReadSandbox(SettingsReader table, SandboxPolicy& sandbox) {
  table.Read("accelerator", sandbox.accelerator);
  if (sandbox.accelerator != "auto" && sandbox.accelerator != "kvm" &&
      sandbox.accelerator != "tcg") {
    table.Reject("accelerator", R"(must be "auto", "kvm" or "tcg")");
  }
  table.Read("memory_mib", sandbox.memory_mib, 256, 1 << 20);
  table.Read("script_timeout_seconds", sandbox.script_timeout_seconds, 1, 86'400);
  table.Read("max_vms", sandbox.max_vms, 0, 1024);
  table.Read("min_isolation", sandbox.min_isolation);
  if (sandbox.min_isolation != "microvm" && sandbox.min_isolation != "gvisor") {
    table.Reject("min_isolation", R"(must be "microvm" or "gvisor")");
  }
}

void ReadScripts(SettingsReader table, const ListFolder& folder, ScriptPolicy& scripts) {
  ReadPatterns(table, "skip", folder, scripts.skip);
  ReadOrigins(table, "download_origins", scripts.download_origins);
  for (SettingsReader& entry : table.Tables("mirror")) {
    ScriptPolicy::Mirror& mirror = scripts.mirrors.emplace_back();
    std::optional<Url> site;
    ReadUrl(entry, "site", site);
    ReadAccess(entry, "url", mirror.access);
    if (site) mirror.prefix = site->WithoutQuery().Below("").secret_text();
    if (!site)
      entry.Reject("site", R"(must be what scripts ask for, like "https://files.example/")");
    if (!mirror.access.url) entry.Reject("url", "must say where the site's files are");
  }
  for (SettingsReader& entry : table.Tables("grant")) {
    ScriptPolicy::Grant& grant = scripts.grants.emplace_back();
    ReadPatterns(entry, "packages", folder, grant.packages);
    ReadEach(entry, "paths", [&](const std::string& text) -> Status {
      grant.paths.push_back(TRY(CleanPath(text)));
      const std::string& path = grant.paths.back();
      if (path.starts_with("node_modules/")) return Ok{};
      if (!path.starts_with("~/"))
        return Error(Code::kBadInput, "'{}' is not below node_modules or ~", text);
      if (std::ranges::none_of(KnownPaths("startup-places"), [&](const std::string& place) {
            return IsWithin("~/" + place, path) || IsWithin(path, "~/" + place);
          }))
        return Ok{};
      return Error(Code::kBadInput, "'{}' holds what a shell or a tool obeys when it starts", text);
    });
  }
}

void ReadCodePolicy(SettingsReader table, CodePolicy& code) {
  constexpr auto kChoices = std::to_array<std::string_view>({"chosen", "all", "none"});
  std::string load(kChoices[static_cast<std::size_t>(code.load)]);
  table.Read("load", load);
  if (const auto* const choice = std::ranges::find(kChoices, load); choice != kChoices.end()) {
    code.load = static_cast<CodePolicy::Load>(choice - kChoices.begin());
  } else {
    table.Reject("load", R"(must be "chosen", "all" or "none")");
  }
  table.Read("young_days", code.young_days, 0, 36'500);
  table.Read("load_timeout_seconds", code.load_timeout_seconds, 1, 86'400);
}

void ReadRules(SettingsReader table, std::map<Rule, Verdict>& rules) {
  for (const std::string& key : table.Keys()) {
    if (const std::optional<Rule> rule = RuleNamed(key)) rules.try_emplace(*rule, Verdict::kDeny);
  }
  for (auto& [rule, verdict] : rules) {
    std::string name(NameOf(verdict));
    table.Read(NameOf(rule), name);
    const std::optional<Verdict> given = SettableVerdictNamed(ToLower(name));
    if (!given) {
      table.Reject(NameOf(rule), R"(must be "allow", "warn", "review" or "deny")");
    } else if (*given != FixedVerdictOf(rule).value_or(*given)) {
      table.Reject(NameOf(rule), "is fixed, and cannot be changed");
    } else {
      verdict = *given;
    }
  }
  // Setting the rule itself sets it for every severity.
  const std::vector<std::string> keys = table.Keys();
  if (std::ranges::count(keys, NameOf(Rule::kVulnerability)) > 0 &&
      std::ranges::count(keys, NameOf(Rule::kCriticalVulnerability)) == 0) {
    rules[Rule::kCriticalVulnerability] = rules[Rule::kVulnerability];
  }
}

Status Override(const JsonDocument& document, const Path& folder, const PolicyFileReader& read,
                Policy& policy) {
  SettingsReader root(document.root());
  std::int64_t version = 1;
  root.Read("version", version, 1, 1);
  for (const Ecosystem ecosystem : RegistryEcosystems())
    ReadEcosystem(root.Table(NameOf(ecosystem)), ecosystem, policy.ecosystems[ecosystem]);
  ReadDebian(root.Table("debian"), policy.debian);
  ReadConda(root.Table("conda"), policy.conda);
  ReadNetwork(root.Table("network"), policy);
  ReadSandbox(root.Table("sandbox"), policy.sandbox);
  const ListFolder lists{folder, read, policy.list_digests};
  ReadScripts(root.Table("scripts"), lists, policy.scripts);
  ReadCodePolicy(root.Table("code"), policy.code);
  ReadImagePolicy(root.Table("images"), folder, policy.images);
  for (SettingsReader& table : root.Tables("forge")) ReadForge(table, policy.forges.emplace_back());
  // Only checked here. Few commands need it, and they read it for themselves.
  HomeSettings().Read(root.Table("home"));
  ReadGate(root.Table("gate"), policy);
  ReadLists(root.Table("lists"), lists, policy);
  SettingsReader licenses = root.Table("licenses");
  ReadLicenses(licenses, "allow", policy.licenses.allow);
  ReadLicenses(licenses, "deny", policy.licenses.deny);
  ReadFeedSettings(root.Table("feeds"), folder, policy.feeds);
  ReadRules(root.Table("rules"), policy.rules);
  // The server reads its own table.
  root.Skip("server");
  return root.Finish();
}

}  // namespace

void ReadUrl(SettingsReader& table, std::string_view key, std::optional<Url>& url) {
  std::string text;
  table.Read(key, text);
  if (text.empty()) return;
  Result<Url> parsed = Url::Parse(text);
  if (!parsed) return table.Reject(key, parsed.error().message());
  url = *std::move(parsed);
}

Result<Policy> Policy::Parse(std::string_view text, const Path& folder) {
  return ParsePolicyWith(text, folder, ReadPolicyFile);
}

Result<Policy> Policy::Load(const Path& file) {
  return LoadPolicyWith(file, ReadPolicyFile);
}

Result<std::string> ReadPolicyFile(const Path& file) {
  return ReadFile(file, limits::kProjectFileBytes);
}

Result<Policy> ParsePolicyWith(std::string_view text, const Path& folder,
                               const PolicyFileReader& read) {
  Policy policy{.text = std::string(text)};
  TRY(Override(TRY(ParseToml(EMBEDDED_FILE(default_policy))), folder, read, policy));
  const JsonDocument given = TRY(ParseToml(text));
  TRY(Override(given, folder, read, policy));
  TRY(AddPublicFeeds(given["feeds"], policy.feeds));
  return policy;
}

Result<Policy> LoadPolicyWith(const Path& file, const PolicyFileReader& read) {
  const std::string text = TRY(read(file).As(Code::kBadInput));
  return ParsePolicyWith(text, std::filesystem::absolute(file).parent_path(), read)
      .While(file.string())
      .Hint("mend that line; docs/reference/policy.md lists the keys");
}

}  // namespace tidegate
