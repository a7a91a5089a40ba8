#include "gate/policy.h"

#include <algorithm>

#include "core/digest.h"
#include "core/embedded.h"
#include "core/limits.h"
#include "core/settings_reader.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/tree_path.h"
#include "gate/decision_file.h"
#include "gate/feeds/public_settings.h"
#include "gate/image_policy.h"
#include "gate/policy_reader.h"
#include "gate/url_settings.h"
#include "gate/verification_settings.h"

namespace tidegate {
namespace {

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
         TRY(ParseDecisions(text).While(file).Hint("docs/review.md describes the file")))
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
  if (kind.traits().signs_releases) ReadSigningKeys(table, registry);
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
  for (SettingsReader& entry : table.Tables("grant")) {
    ScriptPolicy::Grant& grant = scripts.grants.emplace_back();
    ReadPatterns(entry, "packages", folder, grant.packages);
    ReadEach(entry, "paths", [&](const std::string& text) -> Status {
      grant.paths.push_back(TRY(CleanPath(text)));
      if (grant.paths.back().starts_with("node_modules/")) return Ok{};
      return Error(Code::kBadInput, "'{}' is not below node_modules", text);
    });
  }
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

Status Override(std::string_view text, const Path& folder, const PolicyFileReader& read,
                Policy& policy) {
  const JsonDocument document = TRY(ParseToml(text));
  SettingsReader root(document.root());
  std::int64_t version = 1;
  root.Read("version", version, 1, 1);
  for (const Ecosystem ecosystem : RegistryEcosystems())
    ReadEcosystem(root.Table(NameOf(ecosystem)), ecosystem, policy.ecosystems[ecosystem]);
  ReadDebian(root.Table("debian"), policy.debian);
  ReadNetwork(root.Table("network"), policy);
  ReadSandbox(root.Table("sandbox"), policy.sandbox);
  const ListFolder lists{folder, read, policy.list_digests};
  ReadScripts(root.Table("scripts"), lists, policy.scripts);
  ReadImagePolicy(root.Table("images"), folder, policy.images);
  ReadForges(root, policy.forges);
  ReadGate(root.Table("gate"), policy);
  ReadLists(root.Table("lists"), lists, policy);
  SettingsReader licenses = root.Table("licenses");
  ReadLicenses(licenses, "allow", policy.licenses.allow);
  ReadLicenses(licenses, "deny", policy.licenses.deny);
  ReadFeedSettings(root.Table("feeds"), folder, policy.feeds);
  ReadPublicSettings(root.Table("feeds"), policy.feeds);
  ReadRules(root.Table("rules"), policy.rules);
  // The server reads its own table.
  root.Skip("server");
  return root.Finish();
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
  TRY(Override(EMBEDDED_FILE(default_policy), folder, read, policy));
  TRY(Override(text, folder, read, policy));
  TRY(AddPublicFeeds(TRY(ParseToml(text))["feeds"], policy.feeds));
  return policy;
}

Result<Policy> LoadPolicyWith(const Path& file, const PolicyFileReader& read) {
  const std::string text = TRY(read(file).As(Code::kBadInput));
  return ParsePolicyWith(text, std::filesystem::absolute(file).parent_path(), read)
      .While(file.string())
      .Hint("mend that line; docs/policy.md lists the keys");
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
  constexpr std::int64_t kAsLongAsNpmCachesOne = 300;
  return std::min(kAsLongAsNpmCachesOne, metadata_max_age_hours * kSecondsPerHour);
}

bool Policy::Tighten(Rule rule, Verdict verdict) {
  if (verdict < VerdictOf(rule)) return false;
  rules[rule] = verdict;
  return true;
}

}  // namespace tidegate
