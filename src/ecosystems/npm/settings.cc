#include "ecosystems/npm/settings.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "core/limits.h"
#include "core/text.h"
#include "ecosystems/npm/manager_choice.h"
#include "ecosystems/npm/project_limits.h"
#include "ecosystems/npm/project_scopes.h"
#include "resolver/npm/lockfiles/project.h"
#include "resolver/npm/workspace.h"

namespace tidegate::npm {
namespace {

struct ToolKeys {
  Tool tool;
  std::string_view honoured;
  /// These act when the tool resolves, so they count as far as its lockfile shows them.
  std::string_view locked;
};

constexpr auto kToolKeys = std::to_array<ToolKeys>({
    {Tool::kNpm,
     "ignore-scripts allow-scripts strict-allow-scripts dangerously-allow-all-scripts before "
     "min-release-age min-release-age-exclude",
     "install-strategy legacy-bundling prefer-dedupe strict-peer-deps force tag"},
    {Tool::kPnpm,
     "ignore-scripts ignore-dep-scripts allow-builds only-built-dependencies "
     "only-built-dependencies-file never-built-dependencies ignored-built-dependencies "
     "dangerously-allow-all-builds minimum-release-age minimum-release-age-exclude "
     "shared-workspace-lockfile",
     "packages overrides catalog catalogs catalog-mode package-extensions patched-dependencies "
     "config-dependencies pnpmfile global-pnpmfile ignore-pnpmfile auto-install-peers "
     "dedupe-peers dedupe-peer-dependents dedupe-injected-deps exclude-links-from-lockfile "
     "ignored-optional-dependencies inject-workspace-packages link-workspace-packages "
     "prefer-workspace-packages resolution-mode resolve-peers-from-workspace-root "
     "peers-suffix-max-length lockfile-include-tarball-url ignore-compatibility-db "
     "strict-peer-dependencies peer-dependency-rules block-exotic-subdeps tag"},
    {Tool::kYarnClassic, "ignore-scripts", "workspaces-experimental"},
    {Tool::kYarnBerry, "enable-scripts npm-minimal-age-gate npm-preapproved-packages yarn-path",
     "package-extensions catalog catalogs default-protocol enable-transparent-workspaces "
     "approved-git-repositories"},
    {Tool::kBun, "ignore-scripts minimum-release-age minimum-release-age-excludes linker",
     "link-workspace-packages prefer"},
});

/// How the tool talks, caches, publishes, checks and saves. The hoisting that some ask for is what
/// every image has.
constexpr std::string_view kInertKeys =
    "access allow-unused-patches allow-non-applied-patches allowed-deprecated-versions audit "
    "audit-config audit-level auto cache cache-dir cache-folder cache-migration-mode "
    "changeset-base-refs changeset-ignore-patterns checksum-behavior child-concurrency "
    "cleanup-unused-catalogs color compression-level concurrent-scripts dedupe-direct-deps "
    "default-semver-range-prefix disable-self-update-check disallow-workspace-cycles "
    "enable-colors enable-constraints-checks enable-global-cache enable-global-virtual-store "
    "enable-hardened-mode enable-immutable-cache enable-immutable-installs enable-inline-builds "
    "enable-mirror enable-pre-post-scripts enable-progress-bars enable-telemetry enable-tips "
    "engine-strict exact fetch-retries fetch-retry-factor fetch-retry-maxtimeout "
    "fetch-retry-mintimeout fetch-timeout foreground-scripts frozen-lockfile fund git-checks "
    "git-tag-version global-folder hoist-workspace-packages http-retry http-timeout "
    "ignore-engines ignore-workspace-cycles ignore-workspace-root-check include-workspace-root "
    "install-state-path last-update-check lockfile-version log-filters log-level "
    "manage-package-manager-versions maxsockets message network-concurrency network-timeout "
    "nm-mode npm-publish-access npm-publish-provenance npm-publish-registry "
    "optimistic-repeat-install package-import-method package-manager-strict "
    "package-manager-strict-version patch-folder patches-dir pm-on-fail prefer-frozen-lockfile "
    "prefer-interactive prefer-offline prefer-online prefer-reuse progress provenance "
    "public-hoist-pattern publish-branch reporter required-scripts save save-exact save-prefix "
    "save-text-lockfile save-workspace-protocol shamefully-hoist shell-emulator "
    "side-effects-cache sign-git-tag store-dir strict-dep-builds tag-version-prefix "
    "trust-policy-exclude trust-policy-ignore-after update-config update-notifier "
    "verify-deps-before-run verify-store-integrity virtual-store-dir "
    "virtual-store-dir-max-length workspace-concurrency";

/// Whether it asks for what an image has anyway.
bool AsksForTheUsual(const Setting& setting) {
  if (setting.Is("node-linker")) return IsAmong(setting.Text(), "hoisted node-modules");
  if (setting.Is("package-lock lockfile bin-links hoist optional dev peer")) return setting.IsOn();
  return setting.Is("ignore-scripts production ignore-optional install-links") && !setting.IsOn();
}

bool IsIgnored(const Setting& setting, const ManagerSettings& settings, const ProjectTool& tool) {
  const ToolKeys& keys = *std::ranges::find(kToolKeys, tool.tool, &ToolKeys::tool);
  if (setting.Is(kInertKeys) || setting.Is("legacy-peer-deps") || AsksForTheUsual(setting))
    return false;
  if (setting.Is("package-lock lockfile")) return !tool.lockfile.empty();
  return !settings.Heeds(setting) ||
         !(setting.Is(keys.honoured) || (tool.has_own_lockfile && setting.Is(keys.locked)));
}

void NoteIgnoredFields(JsonView manifest, const ProjectTool& tool,
                       std::vector<std::string>& notes) {
  const auto note = [&](JsonView field, const char* name) {
    if (field && field.Bool() != false) notes.push_back(fmt::format("package.json: {}", name));
  };
  if (tool.tool == Tool::kYarnClassic)
    note(manifest["workspaces"]["nohoist"], "workspaces.nohoist");
  if (tool.tool == Tool::kYarnBerry) note(manifest["installConfig"], "installConfig");
  // npm's rules, by which a project with no lockfile is resolved, know none of these.
  if (tool.has_own_lockfile || (tool.tool == Tool::kNpm && !tool.lockfile.empty())) return;
  for (const char* name : {"resolutions", "patchedDependencies", "flat"})
    note(manifest[name], name);
  if (tool.tool == Tool::kNpm) note(manifest["pnpm"], "pnpm");
}

Status NoteIgnoredFiles(const ProjectLocation& location, const ProjectTool& tool,
                        std::vector<std::string>& notes) {
  const auto is_there = [&](std::string_view name) -> Result<bool> {
    return TRY(location.files.read(name, limits::kProjectFileBytes)).has_value();
  };
  const bool is_chosen_by_user = !location.file.empty() && location.file != "package.json";
  if (is_chosen_by_user) return Ok{};
  if (!tool.lockfile.empty()) {
    for (const std::string& other : TRY(ListLockfiles(location.files))) {
      if (other != tool.lockfile)
        notes.push_back(fmt::format("{}: {} is used instead", other, tool.lockfile));
    }
    return Ok{};
  }
  for (const std::string_view name : {"pnpm-workspace.yaml", ".pnpmfile.cjs", ".pnpmfile.mjs",
                                      ".yarnrc", ".yarnrc.yml", "bunfig.toml", "deno.lock"}) {
    if (name != OwnFileOf(tool.tool) && TRY(is_there(name)))
      notes.push_back(fmt::format("{}: with no lockfile, npm's rules are used", name));
  }
  return Ok{};
}

Tool ToolNamedBy(const WantedManager& manager) {
  if (manager.command == "pnpm") return Tool::kPnpm;
  if (manager.command == "bun") return Tool::kBun;
  if (manager.command == "npm") return Tool::kNpm;
  return manager.package == kBerryPackage ? Tool::kYarnBerry : Tool::kYarnClassic;
}

}  // namespace

ProjectTool ProjectTool::Of(const ProjectLocation& location) {
  const ProjectFiles& files = location.files;
  ProjectTool tool;
  if (!location.file.empty() && location.file != "package.json") {
    tool.lockfile = location.file;
  } else if (const Result<std::string> found = FindLockfile(files)) {
    tool.lockfile = *found;
  }
  std::string text;
  LockFormat format = LockFormat::kPackageLock;
  if (!tool.lockfile.empty() && !tool.lockfile.ends_with(".json")) {
    if (const auto read = files.read(tool.lockfile, limits::kProjectFileBytes))
      text = read->value_or("");
    if (const Result<LockFormat> known = RecogniseLockfile(tool.lockfile, text)) format = *known;
  }
  tool.tool = ToolOf(format);
  if (const Result<ManagerChoice> choice = ChooseManager(files, format, text)) {
    const Tool named = ToolNamedBy(choice->wanted.front());
    // A lockfile of pnpm, Yarn or Bun says more of how the project is installed than a field does.
    if (IsNpmFormat(format)) tool.tool = named;
    // Yarn keeps the defaults of the version that wrote the lockfile.
    const bool goes_by_lockfile = format == LockFormat::kYarnBerry;
    if (named == tool.tool)
      tool.versions = (goes_by_lockfile ? choice->wanted.back() : choice->wanted.front()).range;
  }
  tool.has_own_lockfile = !tool.lockfile.empty() && tool.tool == ToolOf(format);
  return tool;
}

Status ReadSettings(const ProjectLocation& location, ProjectSettings& settings) {
  const ProjectTool tool = ProjectTool::Of(location);
  const ManagerSettings own = TRY(ManagerSettings::Load(location.files, tool.tool));
  settings.legacy_peer_deps = own.HasLegacyPeerDeps();
  TRY(AddProjectLimits(location.files, own, tool.versions, settings.limits, settings.ignored));
  TRY(AddProjectScopes(location.files, own, settings.limits));
  for (const Setting& setting : own.all()) {
    if (!IsIgnored(setting, own, tool)) continue;
    settings.ignored.push_back(fmt::format(
        "{}: {}{}", setting.file, setting.file == "package.json" ? "pnpm." : "", setting.key));
  }
  if (const std::optional<ProjectFolder> root = TRY(ProjectFolder::Load(location.files, ""))) {
    NoteIgnoredFields(root->json.root(), tool, settings.ignored);
    TRY(NoteIgnoredFiles(location, tool, settings.ignored));
  }
  return Ok{};
}

bool IsReadByTidegate(const Setting& setting) {
  return setting.Is("legacy-peer-deps") ||
         std::ranges::any_of(kToolKeys,
                             [&](const ToolKeys& keys) { return setting.Is(keys.honoured); });
}

}  // namespace tidegate::npm
