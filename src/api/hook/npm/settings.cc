#include "api/hook/npm/settings.h"

#include <algorithm>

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
