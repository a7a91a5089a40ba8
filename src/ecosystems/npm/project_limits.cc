#include "ecosystems/npm/project_limits.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "core/limits.h"
#include "core/npm/semver.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "gate/names/known_names.h"
#include "resolver/npm/lockfiles/locations.h"
#include "resolver/npm/workspace.h"

namespace tidegate::npm {
namespace {

enum class Stars : std::uint8_t { kLiteral, kWildcards };

/// `selector` is a name, with or without "@range".
bool Selects(std::string_view selector, const Release& release, Stars stars) {
  const auto [name, range] = CutName(selector);
  const std::string& wanted = release.package.name();
  return (stars == Stars::kLiteral ? name == wanted
                                   : fnmatch(std::string(name).c_str(), wanted.c_str(), 0) == 0) &&
         (range.empty() ||
          Satisfies(release.version, PlainSpec(range), {.include_prerelease = true}));
}

/// .npmrc may hold a whole list in one value.
std::vector<std::string> ItemsOf(const std::vector<Setting>& settings) {
  std::vector<std::string> items;
  for (const Setting& setting : settings) {
    for (const std::string& value : setting.values) {
      for (const std::string_view item : Words(value, ",")) items.emplace_back(Trim(item));
    }
  }
  return items;
}

bool MayBeWithin(std::string_view versions, std::string_view range) {
  return Range::Parse(versions)->Intersects(*Range::Parse(range));
}

/// Each tool's lists come down to this. A denial outranks an allowance.
struct BuildRules {
  std::string operator()(const Release& release) const {
    if (release.package.ecosystem() != kEcosystem) return {};
    const auto selects = [&](std::string_view each) {
      return Selects(each, release, Stars::kLiteral);
    };
    for (const auto& [selector, setting] : denied) {
      if (selects(selector)) return setting;
    }
    if (allows_well_known && IsWellKnown(release.package)) return {};
    return std::ranges::any_of(allowed, selects) ? "" : ban_on_others;
  }

  void Allow(const std::vector<std::string>& selectors) {
    allowed.insert(allowed.end(), selectors.begin(), selectors.end());
  }
  /// For `true` and `false`. Any other value decides nothing.
  void Decide(std::string_view selector, JsonView verdict, const std::string& setting) {
    if (verdict.Bool() == true) allowed.emplace_back(selector);
    if (verdict.Bool() == false) denied.emplace_back(selector, setting);
  }

  std::vector<std::string> allowed;
  /// Each with the setting that says so.
  std::vector<std::pair<std::string, std::string>> denied;
  /// Empty if what is in neither list may run.
  std::string ban_on_others;
  bool allows_well_known = false;
};

BuildRules NpmBuildRules(const ManagerSettings& settings, JsonView manifest,
                         std::string_view versions) {
  BuildRules rules;
  if (settings.FindOn("dangerously-allow-all-scripts") != nullptr) return rules;
  const std::string field = "allowScripts in package.json";
  const auto listed = manifest["allowScripts"].Members();
  for (const auto& [selector, verdict] : listed) rules.Decide(selector, verdict, field);
  if (listed.empty()) rules.Allow(ItemsOf(settings.FindAll("allow-scripts")));
  if (settings.FindOn("strict-allow-scripts") != nullptr || !MayBeWithin(versions, "<12.0.0-0"))
    rules.ban_on_others = "not listed under " + field;
  return rules;
}

Result<std::optional<JsonDocument>> ReadListFile(const ProjectFiles& files, std::string_view name) {
  const std::optional<std::string> path = OwnFolder("", name);
  if (!path || !path->ends_with(".json")) return std::nullopt;
  const std::optional<std::string> text = TRY(files.read(*path, limits::kManifestBytes));
  if (!text) return std::nullopt;
  return TRY(JsonDocument::Parse(*text).While(files.NameOf(*path)).Hint("mend that line"));
}

Result<BuildRules> PnpmBuildRules(const ProjectFiles& files, const ManagerSettings& settings,
                                  std::string_view versions, std::vector<std::string>& ignored) {
  BuildRules rules;
  if (const Setting* off = settings.FindOn("ignore-dep-scripts"))
    return BuildRules{.ban_on_others = off->Where()};
  if (settings.FindOn("dangerously-allow-all-builds") != nullptr) return rules;
  for (const Setting& list : settings.FindAll("allow-builds")) {
    for (const auto& [selector, verdict] : list.table.Members())
      rules.Decide(selector, verdict, list.Where());
  }
  rules.Allow(ItemsOf(settings.FindAll("only-built-dependencies")));
  if (const Setting* file = settings.Find("only-built-dependencies-file")) {
    if (const std::optional<JsonDocument> list = TRY(ReadListFile(files, file->Text()))) {
      rules.Allow(list->root().Strings());
    } else {
      ignored.push_back(fmt::format("{}: {} (no JSON file of the project)", file->file, file->key));
    }
  }
  const Setting* never = settings.Find("never-built-dependencies");
  if (never != nullptr) {
    for (const std::string& name : ItemsOf({*never}))
      rules.denied.emplace_back(name, never->Where());
  }
  if (const Setting* list =
          settings.Find("allow-builds only-built-dependencies only-built-dependencies-file")) {
    rules.ban_on_others = "not listed under " + list->Where();
  } else if (never == nullptr && MayBeWithin(versions, ">=10")) {
    rules.ban_on_others = "pnpm runs only those under onlyBuiltDependencies or allowBuilds";
  }
  return rules;
}

BuildRules BerryBuildRules(const ManagerSettings& settings, JsonView manifest,
                           std::string_view versions) {
  BuildRules rules;
  for (const auto& [selector, meta] : manifest["dependenciesMeta"].Members())
    rules.Decide(selector, meta["built"], "dependenciesMeta in package.json");
  const Setting* enabled = settings.Find("enable-scripts");
  if (settings.IsOff("enable-scripts")) {
    rules.ban_on_others = enabled->Where();
  } else if (enabled == nullptr && !MayBeWithin(versions, "<4.14.0-0")) {
    rules.ban_on_others = "Yarn runs only those that dependenciesMeta marks as built";
  }
  return rules;
}

BuildRules BunBuildRules(const ProjectFiles& files, JsonView manifest) {
  BuildRules rules;
  const auto add = [&](JsonView list) {
    if (!list.IsArray()) return;
    rules.Allow(list.Strings());
    rules.ban_on_others = "not listed under trustedDependencies in package.json";
  };
  add(manifest["trustedDependencies"]);
  // What is wrong with the members is said when the lockfile is read.
  if (const Result<std::vector<ProjectFolder>> folders = LoadWorkspace(files)) {
    for (const ProjectFolder& folder : *folders) add(folder.json["trustedDependencies"]);
  }
  if (!rules.ban_on_others.empty()) return rules;
  // Bun then goes by a list of well-known packages, for which ours stands in.
  rules.allows_well_known = true;
  rules.ban_on_others = "neither well known nor listed under trustedDependencies in package.json";
  return rules;
}

Result<BuildRules> ReadBuildRules(const ProjectFiles& files, const ManagerSettings& settings,
                                  std::string_view versions, std::vector<std::string>& ignored) {
  if (const Setting* off = settings.FindOn("ignore-scripts"))
    return BuildRules{.ban_on_others = off->Where()};
  const std::optional<ProjectFolder> root = TRY(ProjectFolder::Load(files, ""));
  const JsonView manifest = root ? root->json.root() : JsonView();
  switch (settings.tool()) {
    case Tool::kNpm:
      return NpmBuildRules(settings, manifest, versions);
    case Tool::kPnpm:
      return PnpmBuildRules(files, settings, versions, ignored);
    case Tool::kYarnBerry:
      return BerryBuildRules(settings, manifest, versions);
    case Tool::kBun:
      return BunBuildRules(files, manifest);
    case Tool::kYarnClassic:
      break;
  }
  return BuildRules();
}

/// How one tool spells the least age of a release.
struct AgeKeys {
  Tool tool;
  std::string_view age;
  std::int64_t unit_seconds;
  std::string_view exceptions;
};

constexpr auto kAgeKeys = std::to_array<AgeKeys>(
    {{Tool::kNpm, "min-release-age", kSecondsPerDay, "min-release-age-exclude"},
     {Tool::kPnpm, "minimum-release-age", 60, "minimum-release-age-exclude"},
     {Tool::kYarnBerry, "npm-minimal-age-gate", 60, "npm-preapproved-packages"},
     {Tool::kBun, "minimum-release-age", 1, "minimum-release-age-excludes"}});

/// A number of the tool's units, or as Yarn also writes it, "36h" or "1.5w".
std::optional<std::int64_t> SecondsIn(std::string_view text, std::int64_t unit_seconds) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, std::int64_t>>(
      {{"ms", 0}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86'400}, {"w", 604'800}});
  constexpr double kLongestSeconds = 36'500.0 * kSecondsPerDay;
  double number = -1;
  const char* end = std::from_chars(text.begin(), text.end(), number).ptr;
  if (const std::string_view suffix(end, text.end()); !suffix.empty()) {
    const auto* unit =
        std::ranges::find_if(kUnits, [&](auto& each) { return each.first == suffix; });
    if (unit == kUnits.end()) return std::nullopt;
    unit_seconds = unit->second;
  }
  const double seconds = number * static_cast<double>(unit_seconds);
  const bool is_in_range = number >= 0 && seconds <= kLongestSeconds;  // False for NaN.
  if (!is_in_range) return std::nullopt;
  return static_cast<std::int64_t>(seconds);
}

/// Covers the releases that `included` selects and `excepted` does not.
auto Covering(std::string included, std::vector<std::string> excepted) {
  return [only = std::move(included), others = std::move(excepted)](const Release& release) {
    const auto selects = [&](std::string_view each) {
      return Selects(each, release, Stars::kWildcards);
    };
    return release.package.ecosystem() == kEcosystem && selects(only) &&
           std::ranges::none_of(others, selects);
  };
}

void AddReleaseAges(const ManagerSettings& settings, std::vector<ReleaseAge>& ages,
                    std::vector<std::string>& ignored) {
  const auto* keys = std::ranges::find(kAgeKeys, settings.tool(), &AgeKeys::tool);
  if (keys == kAgeKeys.end()) return;
  std::vector<std::string> excepted = ItemsOf(settings.FindAll(keys->exceptions));
  const auto add = [&](const Setting& setting, const std::string& included) {
    if (const std::optional<std::int64_t> seconds = SecondsIn(setting.Text(), keys->unit_seconds)) {
      ages.push_back({setting.Where(), *seconds, 0, Covering(included, excepted)});
    } else {
      ignored.push_back(fmt::format("{}: {} (no length of time)", setting.file, setting.key));
    }
  };
  // Yarn lets a scope have an age of its own.
  for (const Setting& scopes : settings.FindAll("npm-scopes")) {
    for (const auto& [scope, table] : scopes.table.Members()) {
      const JsonView own = table["npmMinimalAgeGate"];
      if (!own) continue;
      add({scopes.file, "npmMinimalAgeGate", {own.Text()}}, fmt::format("@{}/*", scope));
      excepted.push_back(fmt::format("@{}/*", scope));
    }
  }
  const Setting* before = settings.tool() == Tool::kNpm ? settings.Find("before") : nullptr;
  if (before == nullptr) {
    if (const Setting* age = settings.Find(keys->age)) add(*age, "*");
  } else if (const std::optional<Timestamp> latest = ParseTimestamp(before->Text())) {
    ages.push_back({before->Where(), 0, *latest, Covering("*", excepted)});
  } else {
    ignored.push_back(before->file + ": before (no date such as 2030-01-31)");
  }
}

}  // namespace

Status AddProjectLimits(const ProjectFiles& files, const ManagerSettings& settings,
                        std::string_view versions, ProjectLimits& limits,
                        std::vector<std::string>& ignored) {
  limits.script_ban = TRY(ReadBuildRules(files, settings, versions, ignored));
  AddReleaseAges(settings, limits.release_ages, ignored);
  return Ok{};
}

}  // namespace tidegate::npm
