#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/file.h"
#include "core/json_writer.h"
#include "gate/feeds/feed_settings.h"
#include "gate/finding.h"
#include "gate/license.h"
#include "gate/pattern_list.h"
#include "registry-mirror/upstream.h"

namespace tidegate {

struct RegistryPolicy {
  /// Nothing if the machine's own package manager is to be asked.
  std::optional<Url> url;
  std::string token_env;
  bool allow_http = false;
  std::vector<std::string> file_origins;
  /// The keys that sign its releases. If there are none, those that it publishes.
  std::vector<std::string> signing_keys;
};

struct EcosystemPolicy {
  struct Binding {
    std::vector<std::string> names;
    RegistryPolicy registry;
  };
  /// The one registry that may serve this name: the first that it is bound to, or the main one.
  const RegistryPolicy& RegistryFor(const PackageId& package) const;

  RegistryPolicy main;
  std::vector<Binding> bindings;
};

struct DebianPolicy {
  std::optional<Url> mirror;
  std::optional<Url> security_mirror;
  /// Holds debian/<time>/ and debian-security/<time>/, the archives as they were at any time.
  std::optional<Url> snapshot_mirror;
  std::string keyring;
};

struct CondaPolicy {
  /// If not, an image has only Debian's Node and Python, or those of its base.
  bool enabled = false;
  RegistryPolicy channel;
};

struct SandboxPolicy {
  /// "auto", "kvm" or "tcg".
  std::string accelerator;
  std::int64_t memory_mib = 0;
  std::int64_t script_timeout_seconds = 0;
  /// How many microVMs of one home may run at once. 0 is the number of cores.
  std::int64_t max_vms = 0;
  /// The weakest isolation that `run` may use: "microvm" or "gvisor".
  std::string min_isolation;
};

struct ScriptPolicy {
  /// Places in node_modules or below "~", besides their own, where some packages' scripts may
  /// write.
  struct Grant {
    PatternList packages;
    std::vector<std::string> paths;
  };

  /// Where the host fetches the downloads whose URLs start with `prefix`.
  struct Mirror {
    std::string prefix;
    RegistryPolicy access;
  };

  /// The places outside its own folder where a release's scripts may write.
  std::vector<std::string> GrantedPaths(const Release& release) const;

  PatternList skip;
  /// If not empty, the only origins besides the mirrors that scripts' downloads may come from.
  std::vector<std::string> download_origins;
  std::vector<Mirror> mirrors;
  std::vector<Grant> grants;
};

/// Which releases are imported in a microVM and watched.
struct CodePolicy {
  enum class Load : std::uint8_t { kChosen, kAll, kNone };

  Load load = Load::kChosen;
  /// Until it is this old, even a popular package's release is chosen.
  std::int64_t young_days = 0;
  std::int64_t load_timeout_seconds = 0;
};

/// A host whose repositories may be fetched, to be compared with archives.
struct ForgePolicy {
  std::string host;
  /// Where below `access.url` a commit or tag is served as a tar archive.
  std::string archive_path;
  RegistryPolicy access;
};

struct ImagePolicy {
  struct Registry {
    /// As image references spell it: a host, with its port if it has one.
    std::string name;
    RegistryPolicy access;
  };

  std::vector<Registry> registries;
  /// What a reference such as "node:24-slim" is short of.
  std::string default_prefix;
  /// The repositories that a runtime may stand on, each maybe ending in "/*". Empty for any.
  std::vector<std::string> bases;
  /// Empty for the home's own.
  Path signing_key;
  std::vector<Path> trusted_keys;
  /// Whether even an image that was built here needs a signature by one of `trusted_keys`.
  bool require_signature = false;
};

/// What the operator allows. Nothing in a project or a request can widen it.
struct Policy {
  /// The defaults, overridden by `text`. An unknown key is an error. The files that it names,
  /// relative to `folder`, are read now.
  static Result<Policy> Parse(std::string_view text, const Path& folder = {});
  static Result<Policy> Load(const Path& file);

  /// The table of that name. A system ecosystem has an empty one.
  const EcosystemPolicy& For(Ecosystem ecosystem) const;
  Verdict VerdictOf(Rule rule) const;
  /// How old a list of versions may be when one is chosen from it.
  std::int64_t ListingMaxAgeSeconds() const;

  std::map<Ecosystem, EcosystemPolicy> ecosystems;
  DebianPolicy debian;
  CondaPolicy conda;
  NetworkSettings network;
  std::int64_t metadata_max_age_hours = 0;
  SandboxPolicy sandbox;
  ScriptPolicy scripts;
  CodePolicy code;
  std::vector<ForgePolicy> forges;
  ImagePolicy images;
  PatternList denylist;
  PatternList allowlist;
  PatternList first_party;
  /// From the files that it names.
  std::vector<Decision> decisions;
  LicenseLists licenses;
  FeedSettings feeds;
  bool observe_only = false;
  std::int64_t min_release_age_days = 0;
  std::map<Rule, Verdict> rules;
  /// As the operator wrote it.
  std::string text;
  /// The digests of the lists that it names, which were read with it.
  std::string list_digests;
};

/// Every setting in force, defaults included, with no credential.
Json ToJson(const Policy& policy);
/// The same as a policy file.
std::string ToToml(const Policy& policy);

}  // namespace tidegate
