#include "resolver/pypi/formats/own_projects.h"

#include <fnmatch.h>

#include <algorithm>
#include <deque>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/pyproject.h"

namespace tidegate::pypi {
namespace {

constexpr std::size_t kOwnProjects = 1000;

/// The folders that a clean glob matches.
formats::Names FoldersMatching(const ProjectFiles& files, std::string_view pattern) {
  formats::Names folders = {""};
  for (const std::string_view step : Words(pattern, "/")) {
    const std::string glob(step);
    formats::Names next = step == "**" ? folders : formats::Names();
    for (std::vector<std::string> pending(folders.begin(), folders.end()); !pending.empty();) {
      const std::string folder = std::move(pending.back());
      pending.pop_back();
      if (step.find_first_of("*?[") == std::string_view::npos) {
        next.insert(JoinPath(folder, step));
        continue;
      }
      for (const std::string& name : files.list_folders(folder)) {
        if (name == "node_modules" || fnmatch(glob.c_str(), name.c_str(), FNM_PERIOD) != 0)
          continue;
        const std::string path = JoinPath(folder, name);
        if (next.insert(path).second && step == "**") pending.push_back(path);
      }
    }
    folders = std::move(next);
  }
  return folders;
}

Result<formats::Names> MemberFolders(const ProjectFiles& files, JsonView workspace) {
  formats::Names folders;
  for (const auto& pattern : TRY(formats::StringsIn(workspace["members"], "members"))) {
    const std::optional<std::string> inside = ResolvePath("", pattern);
    if (!inside) {
      return Error(Code::kBadInput, "the member '{:.200}' is outside the project", pattern)
          .Hint("move it into the project's folder");
    }
    folders.merge(FoldersMatching(files, TRY(CleanPath(*inside))));
  }
  for (const auto& pattern : TRY(formats::StringsIn(workspace["exclude"], "exclude"))) {
    const std::string glob = ResolvePath("", pattern).value_or("");
    std::erase_if(folders, [&](const std::string& folder) {
      return fnmatch(glob.c_str(), folder.c_str(), 0) == 0;
    });
  }
  folders.erase("");
  return folders;
}

Error UnreadableFolder(const std::string& folder) {
  return Error(Code::kBadInput,
               "{} is missing or has no [project] table, and no setup.py stands in",
               JoinPath(folder, "pyproject.toml"))
      .Hint("add one, or correct the path that leads there");
}

std::vector<std::string> FoldersNeededBy(const formats::Declared& declared) {
  std::vector<std::string> folders;
  const auto add = [&](const formats::Dependencies& list) {
    for (const formats::Dependency& dependency : list) {
      if (dependency.kind == formats::Dependency::Kind::kFolder) {
        folders.push_back(dependency.location);
      }
    }
  };
  add(declared.base);
  for (const auto& extra : declared.extras) add(extra.second);
  for (const auto& group : declared.groups) add(group.second);
  return folders;
}

}  // namespace

Result<OwnProjects> OwnProjects::OfFolder(const formats::Declared& listed,
                                          const formats::Reading& reading) {
  const formats::PackageFolder package = TRY(formats::ReadPackageFolder(reading, ""));
  const JsonView root = package.pyproject();
  formats::Declared declared =
      TRY(formats::ReadPyproject(reading, "", package, {}).While(package.file));
  declared.Add(listed);
  OwnProjects own;
  TRY(own.Add(std::move(declared), true));
  own.by_folder_.emplace("", std::size_t{0});
  for (const std::string& folder : TRY(MemberFolders(reading.files, root["tool"]["uv"]["workspace"])
                                           .While("pyproject.toml: tool.uv.workspace"))) {
    // A glob also matches folders that hold no project.
    const std::string file = JoinPath(folder, "pyproject.toml");
    if (TRY(reading.files.read(file, limits::kManifestBytes))) {
      TRY(own.AddFolder(folder, root, reading));
    }
  }
  own.workspace_size_ = own.declared_.size();
  TRY(own.AddPathDependencies(reading));
  return own;
}

Result<OwnProjects> OwnProjects::Of(formats::Declared root, const formats::Reading& reading) {
  OwnProjects own;
  TRY(own.Add(std::move(root), true));
  TRY(own.AddPathDependencies(reading));
  return own;
}

std::vector<const formats::Declared*> OwnProjects::Workspace() const {
  std::vector<const formats::Declared*> projects(workspace_size_);
  for (std::size_t at = 0; at < workspace_size_; ++at) projects[at] = &declared_[at];
  return projects;
}

Result<const formats::Declared*> OwnProjects::Find(const formats::Dependency& dependency) const {
  using Kind = formats::Dependency::Kind;
  if (dependency.kind == Kind::kForeign) return nullptr;
  if (dependency.kind == Kind::kFolder) return &declared_[TRY(by_folder_.at(dependency.location))];
  if (const auto found = by_name_.find(dependency.name); found != by_name_.end()) {
    return &declared_[found->second];
  }
  if (dependency.kind == Kind::kRegistry) return nullptr;
  return Error(Code::kBadInput, "{} is to come from the workspace, which has no such member",
               dependency.name)
      .Hint("name the workspace's root as the project, or add it to [tool.uv.workspace] members");
}

Status OwnProjects::Add(formats::Declared declared, bool is_in_workspace) {
  if (const auto other = by_name_.find(declared.name); other != by_name_.end()) {
    return Error(Code::kBadInput, "{} and {} both declare {}", declared_[other->second].file,
                 declared.file, declared.name)
        .Hint("rename one of them");
  }
  if (is_in_workspace && !declared.name.empty()) by_name_.emplace(declared.name, declared_.size());
  declared_.push_back(std::move(declared));
  return Ok{};
}

Status OwnProjects::AddFolder(const std::string& folder, JsonView workspace_root,
                              const formats::Reading& reading) {
  if (by_folder_.size() >= kOwnProjects) {
    return Error(Code::kBadInput, "more than the limit of {} members", kOwnProjects);
  }
  const formats::PackageFolder package = TRY(formats::ReadPackageFolder(reading, folder));
  formats::Declared declared =
      TRY(formats::ReadPyproject(reading, folder, package, workspace_root).While(package.file));
  if (declared.name.empty()) return UnreadableFolder(folder);
  TRY(Add(std::move(declared), static_cast<bool>(workspace_root)));
  by_folder_.emplace(folder, declared_.size() - 1);
  return Ok{};
}

Status OwnProjects::AddPathDependencies(const formats::Reading& reading) {
  // The list grows while it is walked.
  for (std::size_t at = 0; at < declared_.size();) {
    for (const std::string& folder : FoldersNeededBy(declared_[at++])) {
      if (by_folder_.contains(folder)) continue;
      const Status added = AddFolder(folder, {}, reading);
      if (added) continue;
      if (by_folder_.size() >= kOwnProjects) return added.error();
      by_folder_.emplace(folder, added.error());
    }
  }
  return Ok{};
}

namespace {

using formats::Declared;
using formats::Dependencies;
using formats::Dependency;

/// Turns lists of dependencies into flat sets of registry requirements.
class NeedsFlattener {
 public:
  /// By name.
  using Folders = std::map<std::string, const Declared*>;

  /// A requirement on the name of one of `folders` means that folder.
  NeedsFlattener(const OwnProjects& own, formats::Reading& reading, Folders folders)
      : own_(own), reading_(reading), folders_(std::move(folders)) {}

  /// Adds to the set of that kind and name; several members may have one.
  Status AddSet(const RequirementSet& heading, const Declared& owner, const Dependencies& list) {
    Flat& flat = sets_.try_emplace({heading.kind, heading.name}, Flat{heading}).first->second;
    flat.set.is_default |= heading.is_default;
    environment_ = reading_.environment;
    if (!reading_.selection.everything) {
      environment_.extras = {reading_.selection.extras.begin(), reading_.selection.extras.end()};
    }
    if (heading.kind == RequirementSet::Kind::kExtra) environment_.extras.insert(heading.name);
    for (pending_.push_back({&owner, &list, {}}); !pending_.empty(); pending_.pop_front()) {
      const Step& step = pending_.front();
      for (const Dependency& dependency : *step.list) {
        TRY(Take(dependency, step, flat).While(step.owner->file));
      }
    }
    return Ok{};
  }

  /// Takes note of what a selected project says besides its dependencies.
  void Note(const Declared& declared) {
    if (!noted_.insert(&declared).second) return;
    PythonProject& project = reading_.project;
    project.indexes.insert(project.indexes.end(), declared.indexes.begin(), declared.indexes.end());
    project.ignored.insert(project.ignored.end(), declared.ignored.begin(), declared.ignored.end());
    project.limits.only_wheels.insert(declared.only_wheels.begin(), declared.only_wheels.end());
    for (const auto& [what, is_met] : declared.python_demands) {
      reading_.Demand(declared.file, what, is_met);
    }
  }

  /// Gives the projects that were entered.
  Folders Finish() && {
    for (auto& entry : sets_) reading_.project.needs.push_back(std::move(entry.second.set));
    return std::move(folders_);
  }

 private:
  struct Step {
    const Declared* owner;
    const Dependencies* list;
    /// Of the edges that led to the list.
    Marker condition;
  };
  struct Flat {
    RequirementSet set;
    formats::Names texts;
    /// A list is taken at most twice: under a condition that holds, and under one that does not.
    std::set<std::pair<const Dependencies*, bool>> taken;
  };

  Status Take(Dependency dependency, const Step& step, Flat& flat) {
    if (++steps_ > 10 * limits::kPackagesInTree) {
      return Error(Code::kBadInput, "its groups and extras pass the limit of {} requirements",
                   10 * limits::kPackagesInTree);
    }
    // Whoever evaluates the marker later does not know which of the project's extras are on.
    if (dependency.marker.Holds(environment_) != dependency.marker.Holds(reading_.environment)) {
      if (!dependency.marker.Holds(environment_)) return Ok{};
      dependency.marker = {};
    }
    dependency.marker = TRY(formats::BothOf(step.condition, dependency.marker));
    const bool is_wanted = reading_.Wants(dependency.marker);
    if (!is_wanted && dependency.kind != Dependency::Kind::kRegistry) return Ok{};
    const bool is_excluded = own_.root().excluded.contains(dependency.name);
    if (const Declared* member = TRY(Find(dependency)))
      return is_wanted && !is_excluded ? Enter(*member, dependency, step, flat) : Ok{};
    if (dependency.kind == Dependency::Kind::kForeign) {
      if (is_excluded) return Ok{};
      reading_.AddForeign(dependency);
      if (Result<Requirement> named = dependency.ToRequirement())
        flat.set.foreign.push_back(*std::move(named));
      return Ok{};
    }
    Requirement requirement = TRY(dependency.ToRequirement());
    if (flat.texts.insert(requirement.ToString()).second) {
      flat.set.requirements.push_back(std::move(requirement));
    }
    return Ok{};
  }

  Result<const Declared*> Find(const Dependency& dependency) const {
    const auto known = folders_.find(dependency.name);
    const bool is_by_name = dependency.kind == Dependency::Kind::kRegistry ||
                            dependency.kind == Dependency::Kind::kMember;
    return is_by_name && known != folders_.end() ? known->second : own_.Find(dependency);
  }

  Status Enter(const Declared& member, const Dependency& edge, const Step& step, Flat& flat) {
    const Declared& other = *folders_.emplace(member.name, &member).first->second;
    if (&other != &member && reading_.IsOneEnvironment()) {
      return Error(Code::kBadInput, "{} and {} both declare {}", other.file, member.file,
                   member.name)
          .Hint("rename one of them, or select only one");
    }
    Note(member);
    if (member.is_package.value_or(&member != step.owner || edge.kind == Dependency::Kind::kFolder))
      reading_.AddMember(member.member, member.build);
    std::vector<const Dependencies*> lists = {&member.base};
    for (const std::string& extra : edge.extras) {
      if (const auto found = member.extras.find(extra); found != member.extras.end()) {
        lists.push_back(&found->second);
      } else if (!member.build.computes_needs) {
        // pip and uv only warn.
        reading_.project.ignored.push_back(
            fmt::format("{}: {}[{}], which is no extra", step.owner->file, member.name, extra));
      }
    }
    const bool holds = edge.marker.Holds(reading_.environment);
    for (const Dependencies* list : lists) {
      if (!flat.taken.contains({list, true}) && flat.taken.emplace(list, holds).second) {
        pending_.push_back({&member, list, edge.marker});
      }
    }
    return Ok{};
  }

  const OwnProjects& own_;
  formats::Reading& reading_;
  Folders folders_;
  MarkerEnvironment environment_;
  std::map<std::pair<RequirementSet::Kind, std::string>, Flat> sets_;
  std::deque<Step> pending_;
  std::set<const Declared*> noted_;
  std::size_t steps_ = 0;
};

Result<std::vector<const Declared*>> SelectedProjects(const OwnProjects& own,
                                                      const formats::Reading& reading) {
  const std::vector<std::string>& asked = reading.selection.packages;
  // A workspace whose root is no project installs all of its members.
  const bool takes_all = reading.selection.everything || (asked.empty() && own.root().name.empty());
  std::vector<const Declared*> selected;
  formats::Names extras;
  formats::Names groups;
  formats::Names packages;
  for (const Declared* project : own.Workspace()) {
    if (!project->name.empty()) packages.insert(project->name);
    const bool is_asked = asked.empty() ? project == &own.root()
                                        : std::ranges::find(asked, project->name) != asked.end();
    if (!takes_all && !is_asked) continue;
    selected.push_back(project);
    for (const auto& extra : project->extras) extras.insert(extra.first);
    for (const auto& group : project->groups) groups.insert(group.first);
    // They are checked once its build has told them.
    if (project->build.computes_needs)
      extras.insert(reading.selection.extras.begin(), reading.selection.extras.end());
  }
  for (const auto& group : own.root().groups) groups.insert(group.first);
  TRY(reading.CheckSelection(extras, groups, packages));
  return selected;
}

Status CheckNoConflict(const Declared& project, const formats::Reading& reading) {
  formats::Names chosen;
  for (const std::string& name : reading.selection.extras)
    chosen.insert(fmt::format("extra '{}'", name));
  for (const std::string& name : reading.GroupsGiven(reading.default_groups))
    chosen.insert(fmt::format("group '{}'", name));
  for (const formats::Names& set : project.conflicts) {
    std::vector<std::string> both;
    std::ranges::set_intersection(set, chosen, std::back_inserter(both));
    if (both.size() < 2) continue;
    return Error(Code::kBadInput, "{}: {} are declared to conflict", project.file,
                 Join(both, " and "))
        .Hint("select one of them");
  }
  return Ok{};
}

Status AddSetsOf(const Declared& project, NeedsFlattener& flattener, formats::Reading& reading) {
  using Kind = RequirementSet::Kind;
  const Selection& selection = reading.selection;
  flattener.Note(project);
  if (reading.IsOneEnvironment()) TRY(CheckNoConflict(project, reading));
  if (project.is_package == true) reading.AddMember(project.member, project.build);
  TRY(flattener.AddSet({Kind::kBase}, project, project.base));
  for (const auto& [name, list] : project.extras) {
    if (selection.everything || std::ranges::count(selection.extras, name) > 0) {
      TRY(flattener.AddSet({Kind::kExtra, name}, project, list));
    }
  }
  const formats::Names groups = reading.GroupsGiven(reading.default_groups);
  for (const auto& [name, list] : project.groups) {
    if (selection.everything || groups.contains(name)) {
      TRY(flattener.AddSet({Kind::kGroup, name, reading.default_groups.contains(name)}, project,
                           list));
    }
  }
  return Ok{};
}

/// For constraints and overrides.
Result<std::vector<Requirement>> BoundsIn(const Dependencies& list, const OwnProjects& own,
                                          formats::Reading& reading) {
  std::vector<Requirement> bounds;
  for (const Dependency& dependency : list) {
    if (dependency.kind == Dependency::Kind::kRegistry) {
      bounds.push_back(TRY(dependency.ToRequirement()));
    } else if (dependency.kind != Dependency::Kind::kForeign) {
      return Error(Code::kBadInput, "{}: a constraint or override on {} names a folder",
                   own.root().file, dependency.name.empty() ? dependency.location : dependency.name)
          .Hint("make that folder a dependency of the project instead");
    } else if (reading.Wants(dependency.marker)) {
      reading.AddForeign(dependency);
    }
  }
  return bounds;
}

Result<NeedsFlattener::Folders> Flatten(const OwnProjects& own,
                                        const std::vector<const Declared*>& selected,
                                        NeedsFlattener::Folders folders,
                                        formats::Reading& reading) {
  NeedsFlattener flattener(own, reading, std::move(folders));
  flattener.Note(own.root());
  for (const Declared* project : selected) TRY(AddSetsOf(*project, flattener, reading));
  // A group that is asked for by name is the root's if no selected member has it.
  for (const std::string& name : reading.GroupsGiven({})) {
    const auto has_it = [&](const Declared* project) { return project->groups.contains(name); };
    if (std::ranges::any_of(selected, has_it)) continue;
    TRY(flattener.AddSet({RequirementSet::Kind::kGroup, name}, own.root(),
                         own.root().groups.at(name)));
  }
  return std::move(flattener).Finish();
}

}  // namespace

Status SelectNeeds(const OwnProjects& own, formats::Reading& reading) {
  const std::vector<const Declared*> selected = TRY(SelectedProjects(own, reading));
  const Declared& leader = selected.size() == 1 ? *selected.front() : own.root();
  reading.default_groups = leader.default_groups;
  std::ranges::copy(leader.default_extras, std::back_inserter(reading.selection.extras));
  // A folder stands for its name only if the selection leads to it, which a first walk finds out.
  NeedsFlattener::Folders folders;
  if (own.HasOtherFolders()) {
    formats::Reading trial = reading;
    folders = TRY(Flatten(own, selected, {}, trial));
  }
  TRY(Flatten(own, selected, std::move(folders), reading));
  reading.project.constraints = TRY(BoundsIn(own.root().constraints, own, reading));
  reading.project.overrides = TRY(BoundsIn(own.root().overrides, own, reading));
  for (const std::string& name : own.root().excluded) {
    // An override that never holds removes its package.
    std::erase_if(reading.project.overrides,
                  [&](const Requirement& each) { return each.package.name() == name; });
    reading.project.overrides.push_back(
        TRY(Requirement::Parse(name + " ; python_version < '0'").While(own.root().file)));
  }
  return Ok{};
}

}  // namespace tidegate::pypi
