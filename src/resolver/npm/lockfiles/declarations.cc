#include "resolver/npm/lockfiles/declarations.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/limits.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/tree_path.h"
#include "core/yaml.h"
#include "registry-mirror/url.h"
#include "resolver/npm/lockfiles/locations.h"
#include "resolver/npm/selection.h"

namespace tidegate::npm {
namespace {

/// A name may be in several sections, and the tools differ in which they record.
bool AnySectionHas(JsonView json, const std::string& name, std::string_view spec) {
  constexpr std::array kSections = {"dependencies", "devDependencies", "optionalDependencies"};
  return std::ranges::any_of(kSections, [&](const char* section) {
    const std::optional<std::string_view> declared = json[section][name].String();
    return declared && PlainSpec(*declared) == PlainSpec(spec);
  });
}

/// Bun nests rules as npm does. They become selectors, such as "a>b".
void FlattenOverrides(JsonView table, const std::string& above,
                      std::map<std::string, std::string>& rules) {
  for (const auto& [key, value] : table.Members()) {
    const std::string selector =
        key == "." ? above : fmt::format("{}{}{}", above, above.empty() ? "" : ">", key);
    if (value.IsObject()) {
      FlattenOverrides(value, selector, rules);
    } else {
      rules.emplace(selector, value.Text());
    }
  }
}

std::vector<std::string> NamedSteps(std::string_view selector) {
  std::vector<std::string> steps = SelectorSteps(selector);
  std::erase(steps, "**");
  return steps;
}

}  // namespace

Result<std::optional<JsonDocument>> LoadToolSettings(const ProjectFiles& files, LockFormat format) {
  if (format != LockFormat::kPnpm && format != LockFormat::kYarnBerry) return std::nullopt;
  const std::string name = format == LockFormat::kPnpm ? "pnpm-workspace.yaml" : ".yarnrc.yml";
  const std::optional<std::string> text = TRY(files.read(name, limits::kManifestBytes));
  if (!text) return std::nullopt;
  TRY(CheckNoConflictMarkers(*text).While(files.NameOf(name)).Hint("finish the merge"));
  return TRY(ParseYaml(*text).While(files.NameOf(name)).Hint("mend that line"));
}

std::vector<std::string> SelectorSteps(std::string_view selector) {
  std::vector<std::string> steps(1);
  char previous = 0;
  for (const char c : selector) {
    const std::string& step = steps.back();
    const bool ends_scope = c == '/' && step.starts_with('@') && !Contains(step, "/");
    const bool is_in_range = c == '>' && Contains("@ |:", std::string_view(&previous, 1));
    if ((c == '/' || c == '>') && !ends_scope && !is_in_range) {
      steps.emplace_back();
    } else {
      steps.back() += c;
    }
    previous = c;
  }
  return steps;
}

Result<Declarations> Declarations::Load(const ProjectFiles& files, LockFormat format) {
  Declarations declared(files, format);
  const std::optional<ProjectFolder> root = TRY(ProjectFolder::Load(files, ""));
  if (!root) return declared;
  declared.settings_ = TRY(LoadToolSettings(files, format));
  const JsonView json = root->json.root();

  const bool is_pnpm = format == LockFormat::kPnpm;
  std::vector<std::string> patterns =
      is_pnpm ? declared.settings()["packages"].Strings() : WorkspacePatterns(json);
  // A member outside the project is refused where the lockfile names it.
  std::erase_if(patterns, [](const std::string& pattern) { return pattern.starts_with("../"); });
  declared.members_.emplace("", *root);
  for (const ProjectFolder& member : TRY(LoadMembers(files, patterns))) {
    declared.members_.emplace(member.path, member);
  }

  for (const JsonView holder : {declared.settings(), json["workspaces"], json}) {
    declared.ReadCatalogs(holder);
  }
  if (is_pnpm) {
    declared.ReadOverrides(declared.settings()["overrides"]);
    declared.ReadOverrides(json["pnpm"]["overrides"]);
  }
  if (format == LockFormat::kBun) declared.ReadOverrides(json["overrides"]);
  declared.ReadOverrides(json["resolutions"]);
  for (auto& [selector, spec] : declared.overrides_) {
    if (!spec.starts_with('$')) continue;
    const auto named = root->manifest.dependencies.find(spec.substr(1));
    if (named != root->manifest.dependencies.end()) spec = named->second.spec;
  }
  return declared;
}

void Declarations::ReadCatalogs(JsonView holder) {
  auto catalogs = holder["catalogs"].Members();
  catalogs.emplace_back("default", holder["catalog"]);
  for (const auto& [catalog, specs] : catalogs) {
    for (const auto& [name, spec] : specs.Members()) {
      catalogs_.try_emplace({std::string(catalog), std::string(name)},
                            (spec.IsObject() ? spec["specifier"] : spec).Text());
    }
  }
}

void Declarations::ReadOverrides(JsonView table) {
  FlattenOverrides(table, "", overrides_);
}

std::vector<std::pair<std::string_view, JsonView>> Declarations::ConfigDependencies() const {
  auto all = settings()["configDependencies"].Members();
  if (const auto root = members_.find(""); root != members_.end()) {
    std::ranges::copy(root->second.json["pnpm"]["configDependencies"].Members(),
                      std::back_inserter(all));
  }
  return all;
}

void Declarations::FallBackOn(JsonView lock) {
  ReadCatalogs(lock);
  if (members_.empty()) ReadOverrides(lock["overrides"]);
}

std::string Declarations::Effective(const std::string& name, std::string_view spec) const {
  if (std::string_view catalog = spec; Consume(catalog, "catalog:")) {
    const auto found = catalogs_.find({std::string(catalog.empty() ? "default" : catalog), name});
    if (found != catalogs_.end()) spec = found->second;
  }
  return std::string(PlainSpec(spec));
}

Manifest Declarations::ManifestOf(const ProjectFolder& member) const {
  const auto for_production = Manifest::FromJson(member.json.root()).dependencies;
  Manifest manifest = member.manifest;
  for (auto& [name, dependency] : manifest.dependencies) {
    // Unlike npm, they install for production what is in devDependencies and another section too.
    if (const auto other = for_production.find(name);
        other != for_production.end() && !other->second.IsPeer()) {
      const auto& [spec, kind] = other->second;
      dependency.kind = kind;
      const bool is_trivial = spec.empty() || spec == "*";
      if (format_ == LockFormat::kPnpm || (format_ == LockFormat::kYarnClassic && !is_trivial)) {
        dependency.spec = spec;
      }
    }
    dependency.spec = Effective(name, dependency.spec);
  }
  // That asks pnpm for Node itself, which the image has.
  std::erase_if(manifest.dependencies, [&](const auto& each) {
    return format_ == LockFormat::kPnpm && each.first == "node" &&
           each.second.spec.starts_with("runtime:");
  });
  return manifest;
}

LockTree Declarations::StartTree() const {
  LockTree tree{.format = format_};
  std::vector<JsonView> holders = {settings()};
  if (const auto root = members_.find(""); root != members_.end() && format_ == LockFormat::kPnpm) {
    holders.push_back(root->second.json["pnpm"]);
  }
  for (const JsonView holder : holders) {
    for (const auto& [selector, json] : holder["packageExtensions"].Members()) {
      const auto [name, range] = CutName(selector);
      PackageExtension extension{std::string(PlainSpec(range)), DeclaredDependencies(json)};
      for (auto& [key, dependency] : extension.dependencies) {
        dependency.spec = Effective(key, dependency.spec);
      }
      tree.extensions.emplace(name, std::move(extension));
    }
  }
  for (const auto& [selector, value] : overrides_) {
    const std::string name(CutName(SelectorSteps(selector).back()).first);
    const std::string spec = Effective(name, value);
    tree.overrides.emplace(name, spec);
    // What looks like a step may be part of a URL.
    if (Contains(selector, "://")) tree.overrides.emplace(CutName(selector).first, spec);
  }
  return tree;
}

void Declarations::Reconcile(const std::string& path, Manifest& recorded, LockTree& tree) {
  reconciled_.insert(path);
  const auto member = members_.find(path);
  if (member == members_.end()) {
    for (auto& [name, dependency] : recorded.dependencies) {
      dependency.spec = Effective(name, dependency.spec);
    }
    return;
  }
  Manifest manifest = ManifestOf(member->second);
  const std::string file = JoinPath(path, "package.json");
  for (const auto& [name, dependency] : manifest.dependencies) {
    const auto found = recorded.dependencies.find(name);
    const bool is_recorded = found != recorded.dependencies.end();
    if (dependency.IsPeer() || tree.overrides.contains(name)) continue;
    if (is_recorded ? PlainSpec(found->second.spec) == dependency.spec ||
                          AnySectionHas(member->second.json.root(), name, found->second.spec)
                    : dependency.IsOptional()) {
      continue;
    }
    tree.disagreements.push_back(fmt::format(
        "{} needs {}@{}, but the lockfile {}", file, name, WithoutSecrets(dependency.spec),
        is_recorded ? "was written for " + WithoutSecrets(found->second.spec) : "has none"));
  }
  for (const auto& [name, dependency] : recorded.dependencies) {
    if (manifest.dependencies.contains(name) || dependency.IsPeer()) continue;
    tree.disagreements.push_back(fmt::format("{} no longer needs {}", file, name));
  }
  // An override can remove a dependency.
  std::erase_if(manifest.dependencies, [&](const auto& each) {
    const auto found = overrides_.find(each.first);
    return found != overrides_.end() && found->second == "-";
  });
  recorded = std::move(manifest);
}

std::optional<Manifest> Declarations::PackageIn(const std::string& folder) const {
  // Complete() says what is wrong with it.
  const Result<std::optional<ProjectFolder>> read = ProjectFolder::Load(files_, folder);
  if (!read || !*read) return std::nullopt;
  return Manifest::FromJson((*read)->json.root());
}

void Declarations::CompareFolder(const std::string& folder, const Manifest& recorded,
                                 LockTree& tree) const {
  const Manifest manifest = PackageIn(folder).value_or(Manifest());
  for (const auto& [name, dependency] : manifest.dependencies) {
    if (dependency.kind != Dependency::Kind::kRegular || recorded.dependencies.contains(name) ||
        tree.overrides.contains(name) || std::ranges::count(manifest.bundled, name) > 0) {
      continue;
    }
    std::string lack =
        fmt::format("{} needs {}@{}, but the lockfile has none", JoinPath(folder, "package.json"),
                    name, WithoutSecrets(dependency.spec));
    if (std::ranges::count(tree.disagreements, lack) == 0)
      tree.disagreements.push_back(std::move(lack));
  }
}

void Declarations::CompareOverrides(JsonView recorded, std::size_t most_steps,
                                    LockTree& tree) const {
  std::map<std::string, std::string> flat;
  FlattenOverrides(recorded, "", flat);
  std::set<std::pair<std::vector<std::string>, std::string>> rules;
  for (const auto& [selector, spec] : flat) rules.emplace(NamedSteps(selector), spec);
  for (const auto& [selector, spec] : overrides_) {
    // The tools expand references before recording them.
    const bool is_literal = !spec.empty() && !spec.starts_with('$') && !Contains(spec, ":");
    // They pass over yarn's selectors, or those that nest more deeply than they can record.
    const std::size_t steps = SelectorSteps(selector).size();
    const bool may_be_absent = steps > 1 && (steps > most_steps || !Contains(selector, ">"));
    if (!is_literal || rules.contains({NamedSteps(selector), spec}) ||
        (may_be_absent && std::ranges::none_of(rules, [&, &own = selector](const auto& rule) {
           return rule.first == NamedSteps(own);
         }))) {
      continue;
    }
    tree.disagreements.push_back(
        fmt::format("the lockfile was not written with {} overridden to {}", selector, spec));
  }
}

Result<bool> Declarations::MayHavePnpmfile() const {
  if (members_.empty() || settings()["pnpmfile"]) return true;
  for (const auto& [name, spec] : ConfigDependencies()) {
    // pnpm loads the pnpmfile of these alone.
    if (BaseName(name).starts_with("pnpm-plugin-") || name.starts_with("@pnpm/plugin-"))
      return true;
  }
  for (const char* name : {".pnpmfile.cjs", ".pnpmfile.mjs"}) {
    if (TRY(files_.read(name, limits::kProjectFileBytes))) return true;
  }
  const std::string npmrc = TRY(files_.read(".npmrc", limits::kManifestBytes)).value_or("");
  return std::ranges::any_of(NonEmptyLines(npmrc), [](std::string_view line) {
    const std::string_view key = Trim(TakeUntil(line, "=["));
    return key == "pnpmfile" || key == "global-pnpmfile";
  });
}

Status Declarations::Complete(LockTree& tree) const {
  for (auto& [path, entry] : tree.entries) {
    if (entry.kind != LockEntry::Kind::kProject || members_.contains(path)) continue;
    if (const std::optional<ProjectFolder> folder = TRY(ProjectFolder::Load(files_, path))) {
      entry.manifest.bins = folder->manifest.bins;
    }
  }
  for (const auto& [path, member] : members_) {
    if (reconciled_.contains(path) || member.manifest.dependencies.empty()) continue;
    tree.disagreements.push_back(
        path.empty() ? "the lockfile lacks the project's own dependencies"
                     : fmt::format("the lockfile lacks the workspace member {}", path));
  }
  tree.has_rewritten_manifests = tree.has_rewritten_manifests && TRY(MayHavePnpmfile());
  return Ok{};
}

}  // namespace tidegate::npm
