// The flags of npm, pnpm, yarn and bun.

#include <algorithm>

#include "api/hook/npm/command_line.h"
#include "core/npm/traits.h"
#include "core/text.h"

namespace tidegate::hook {
namespace {

Status AddNpmRegistries(const InstallerSettings& settings, Install& install) {
  const std::string& installer = install.installer.name;
  std::vector<Setting> mains =
      settings.All(installer == "berry" ? "npm-registry-server" : "registry");
  // Yarn 1 and bun do not keep to one order among their files and variables.
  const bool last_wins = !IsAmong(installer, "yarn bun") ||
                         (installer == "bun" && !mains.empty() && mains.back().origin.empty());
  if (last_wins && mains.size() > 1) mains.erase(mains.begin(), mains.end() - 1);
  for (const Setting& setting : mains)
    install.registries.push_back(TRY(RegistryIn(setting, npm::kEcosystem, true)));

  std::map<std::string, Setting> by_scope;
  for (const Setting& setting : settings.list()) {
    if (setting.key.starts_with('@') && setting.key.ends_with(":registry"))
      by_scope[std::string(Cut(setting.key, ":").first)] = setting;
  }
  for (const auto& [scope, setting] : by_scope) {
    ChosenRegistry registry = TRY(RegistryIn(setting, npm::kEcosystem, false));
    if (!setting.origin.empty()) registry.names = {scope + "/"};
    install.registries.push_back(std::move(registry));
  }
  return Ok{};
}

/// Each installer has its own key and unit for the age that a release must have.
Result<Timestamp> NpmCutoffOf(const InstallerSettings& settings, std::string_view installer) {
  if (installer == "npm") {
    const std::string date = TRY(settings.Text("before enjoy-by"));
    if (!date.empty() && date != "null") return CutoffIn(date);
  }
  if (installer == "yarn") return 0;
  const std::string age = TRY(settings.Text(
      installer == "npm" ? "min-release-age" : "minimum-release-age npm-minimal-age-gate"));
  const std::optional<std::uint64_t> count = ParseUnsigned(age);
  if (age.empty() || age == "null" || count == 0U) return 0;
  if (!count) return CutoffIn(age);
  if (installer == "npm") return CutoffIn(age + " days");
  return CutoffIn(fmt::format("{} minutes", installer == "bun" ? *count / 60 : *count));
}

}  // namespace

#define SHARED_PLAIN_FLAGS                                                                      \
  "-g -D -P -O -E -S -B -f -s -q -y -h -v -d -r -W -T -i -A -R --global --save --save-dev "     \
  "--save-prod --save-optional --save-peer --save-exact --save-bundle --save-text-lockfile "    \
  "--save-catalog --force --silent --quiet --verbose --yes --no --help --version --json "       \
  "--dry-run --offline --prefer-offline --prefer-online --ignore-scripts --foreground-scripts " \
  "--production --prod --dev --optional --peer --exact --tilde --caret --legacy-peer-deps "     \
  "--strict-peer-deps --package-lock --package-lock-only --lockfile-only "                      \
  "--frozen-lockfile --prefer-frozen-lockfile --pure-lockfile --fix-lockfile --immutable "      \
  "--immutable-cache --check-cache --check-files --check --inline-builds --workspaces -ws "     \
  "--workspace-root --include-workspace-root --recursive --latest --interactive --all --audit " \
  "--fund --progress --color --bun --trust --ignore-engines --ignore-optional "                 \
  "--ignore-workspace-root-check --non-interactive --shamefully-hoist --hoist --install-links " \
  "--if-present --unsafe-perm --engine-strict --prefer-dedupe --bin-links --update-notifier "   \
  "--timing --strict-ssl --legacy-bundling --global-style --strict-peer-dependencies "          \
  "--auto-install-peers --aggregate-output --stream --use-stderr --ignore-pnpmfile "            \
  "--shell-mode --legacy --skip-integrity-check --no-cache --no-summary --no-verify "           \
  "--no-install --only-missing"
#define NPM_VALUED_FLAGS                                                                     \
  " --registry -C -w -c --prefix --workspace --package --call --userconfig --globalconfig "  \
  "--cache --loglevel --omit --include --only --tag --before --location --install-strategy " \
  "--save-prefix --cpu --os --libc --allow-scripts --audit-level --min-release-age --depth " \
  "--lockfile-version --fetch-retries --fetch-timeout --fetch-retry-mintimeout "             \
  "--fetch-retry-maxtimeout --maxsockets --logs-dir --cafile"
#define PNPM_VALUED_FLAGS                                                                  \
  " --registry -C -F --dir --prefix --filter --package --userconfig --globalconfig "       \
  "--cache-dir --store-dir --modules-dir --virtual-store-dir --loglevel --reporter --tag " \
  "--save-prefix --cpu --os --libc --allow-build --depth --network-concurrency "           \
  "--child-concurrency --fetch-retries --fetch-timeout --package-import-method"
#define YARN_VALUED_FLAGS                                                                       \
  " --registry --cwd --package --use-yarnrc --cache-folder --modules-folder --network-timeout " \
  "--network-concurrency --mutex --mode"
#define BUN_VALUED_FLAGS                                                                      \
  " --registry -F --cwd --filter --package --config --cache-dir --omit --cpu --os --backend " \
  "--linker --minimum-release-age --network-concurrency --cafile"

// Each takes a flag that it does not know for a switch, and the word after that for a package. So
// none may be given another's valued flags. Only those that run a package give -p a value.
KnownFlags FlagsOf(std::string_view installer, bool runs_package) {
  constexpr std::string_view kOthers = SHARED_PLAIN_FLAGS " -w -p -L --workspace --lockfile";
  const auto flags = [&](std::string_view plain, std::string_view valued) {
    if (!runs_package) valued.remove_suffix(std::string_view(" -p").size());
    return KnownFlags{plain, valued, true};
  };
  if (IsAmong(installer, "npm npx")) return flags(SHARED_PLAIN_FLAGS " -p", NPM_VALUED_FLAGS " -p");
  if (IsAmong(installer, "pnpm pnpx")) return flags(kOthers, PNPM_VALUED_FLAGS " -p");
  return flags(kOthers, installer == "yarn" ? YARN_VALUED_FLAGS " -p" : BUN_VALUED_FLAGS " -p");
}
#undef SHARED_PLAIN_FLAGS
#undef NPM_VALUED_FLAGS
#undef PNPM_VALUED_FLAGS
#undef YARN_VALUED_FLAGS
#undef BUN_VALUED_FLAGS

bool IsRegistryKey(std::string_view key) {
  const std::string lower = ToLower(key);
  return lower.ends_with("registry") || lower.ends_with("registryserver");
}

Result<bool> ApplyNpmSettings(InstallFinder& finder, const InstallerSettings& settings,
                              Install& install) {
  PackageManager& installer = install.installer;
  const bool is_npm = installer.name == "npm";
  TRY(AddNpmRegistries(settings, install));
  installer.before = TRY(NpmCutoffOf(settings, installer.name));
  if (const std::string tag = TRY(settings.Text("tag")); !tag.empty()) {
    if (is_npm || installer.name == "pnpm") installer.tag = tag;
  }
  const std::string mode = installer.name == "pnpm" ? TRY(settings.Text("resolution-mode")) : "";
  if (mode == "lowest-direct") {
    installer.resolution = mode;
  } else if (!mode.empty() && mode != "highest") {
    finder.Doubt("It does not know what pnpm takes in that resolution-mode");
  }
  if (installer.name == "pnpm" &&
      settings.Last("package-extensions config-dependencies") != nullptr &&
      !install.specs.empty()) {
    finder.Doubt("It does not know what the project's pnpm settings add to these packages");
  }
  if (!is_npm) {
    installer.ignores_peers = settings.IsOff("auto-install-peers");
    return !settings.IsOff(installer.name == "pnpm" ? "lockfile package-lock" : "lockfile");
  }
  std::string node = MachineVersionOf("node");
  if (node.starts_with('v')) installer.runtime_version = node.substr(1);
  installer.ignores_peers = settings.IsOn("legacy-peer-deps");
  // With --force it goes on past conflicts among peers, where the resolver stops.
  installer.has_other_layout =
      settings.IsOn("f force legacy-bundling global-style") ||
      IsAmong(TRY(settings.Text("install-strategy")), "nested shallow linked");
  return !settings.IsOff("package-lock shrinkwrap");
}

}  // namespace tidegate::hook
