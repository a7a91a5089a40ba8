#include "workflow/trust/structure.h"

#include <map>
#include <unordered_map>

#include "core/npm/install_path.h"
#include "core/pypi/traits.h"
#include "resolver/debian/package_index.h"
#include "workflow/npm/entry_check.h"
#include "workflow/trust/annotations.h"

namespace tidegate::trust {
namespace {

using EntryKind = npm::LockEntry::Kind;
using PackagesByPath = std::unordered_map<std::string_view, Package*>;

Package& AddPlaced(const Subject& subject, const std::string& integrity, bool is_bundled,
                   Draft& draft) {
  const bool is_new = draft.Find(subject) == nullptr;
  Package& package = draft.Add(subject);
  // A release may be bundled in one place, and have its own archive in another.
  package.is_bundled = is_bundled && (is_new || package.is_bundled);
  if (package.integrity.empty() && !is_bundled) package.integrity = integrity;
  return package;
}

void LinkEntry(const npm::LockTree& tree, const std::string& path, const PackagesByPath& placed,
               const Package* from, Draft& draft) {
  for (const npm::Edge& edge : tree.EdgesFrom(path)) {
    const auto to = placed.find(edge.to);
    if (to == placed.end()) continue;
    // An optional peer brings nothing in, unless it is all that keeps the package there.
    if (edge.dependency->kind == npm::Dependency::Kind::kOptionalPeer &&
        !tree.entries.find(edge.to)->second.peer)
      continue;
    if (from == nullptr) {
      to->second->is_direct = true;
    } else {
      draft.Link(*from, *to->second);
    }
  }
}

/// An archive may carry packages that its manifest does not name.
void LinkCarriers(const std::vector<std::string_view>& carried, const PackagesByPath& placed,
                  Draft& draft) {
  for (const std::string_view path : carried) {
    const std::optional<npm::InstallPath> place = npm::InstallPath::Parse(path);
    if (!place) continue;
    if (const auto owner = placed.find(place->owner); owner != placed.end())
      draft.Link(*owner->second, *placed.at(path));
  }
}

}  // namespace

void AddNpmTree(const npm::LockTree& tree, const npm::Installation& installed,
                const npm::PathSet& also, Draft& draft) {
  PackagesByPath placed(installed.packages.size());
  std::vector<std::string_view> carried;
  for (const auto& [path, listed] : installed.packages) {
    Package& package = AddPlaced(listed.release, listed.integrity, listed.integrity.empty(), draft);
    placed[path] = &package;
    if (!listed.integrity.empty()) continue;
    carried.push_back(path);
    // It has no archive of its own, and so no survey.
    const auto folder = installed.modules.packages().find(path);
    if (folder == installed.modules.packages().end()) continue;
    AddScripts(folder->second.description.scripts, package);
  }
  for (const auto& [release, survey] : installed.surveys) {
    if (Package* package = draft.Find(release)) AddSurvey(survey, *package);
  }
  for (const std::string& path : also) {
    const npm::LockEntry& entry = tree.entries.at(path);
    if (entry.kind == EntryKind::kProject || entry.kind == EntryKind::kLink ||
        placed.contains(path))
      continue;
    placed[path] = &AddPlaced(npm::SubjectOf(entry), entry.integrity,
                              entry.kind == EntryKind::kBundled, draft);
    if (entry.kind == EntryKind::kBundled) carried.push_back(path);
  }
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind == EntryKind::kProject) {
      LinkEntry(tree, path, placed, nullptr, draft);
    } else if (const auto from = placed.find(path); from != placed.end()) {
      LinkEntry(tree, path, placed, from->second, draft);
    }
  }
  LinkCarriers(carried, placed, draft);
}

void AddPythonSet(const pypi::PackageSet& set, pypi::Roots roots, const Target& target,
                  Draft& draft) {
  std::map<std::string, Package*> by_name;
  for (auto& [subject, package] : draft.packages()) {
    if (subject.ecosystem == pypi::kEcosystem) by_name[subject.name] = &package;
  }
  std::map<std::string, const Package*> by_release;
  const bool guesses_roots = roots.requirements.empty();
  for (const auto& [id, member] : set) {
    Package& package = draft.Add(member.indexed.release());
    package.integrity = member.indexed.pins.front().integrity.ToString();
    package.is_direct = guesses_roots;
    by_name[id.name()] = &package;
    by_release[Extended({}, member.indexed.release().ToString()).back()] = &package;
    if (guesses_roots) roots.requirements.push_back({.package = id});
  }
  for (const pypi::Demand& demand : pypi::FollowRequirements(set, roots, target)) {
    const auto found = by_name.find(demand.requirement.package.name());
    if (found == by_name.end()) continue;
    Package& to = *found->second;
    if (demand.via.empty()) {
      to.is_direct = true;
      continue;
    }
    const Package& from = *by_release.at(demand.via.back());
    draft.Link(from, to);
    if (guesses_roots && &from != &to) to.is_direct = false;
  }
}

void AddRuntime(const PinnedRuntime& runtime, Draft& draft) {
  for (const auto& [release, integrity] : runtime.Packages()) {
    Package& package = draft.Add(release);
    package.is_runtime = true;
    package.integrity = integrity.ToString();
  }
  for (const Release& release : runtime.preinstalled) draft.Add(release).is_runtime = true;
  const debian::PackageIndex index(runtime.records);
  for (const debian::PackageRecord& record : runtime.records) {
    const Package& from = draft.Add(record.release);
    for (const debian::Alternatives& alternatives : debian::ParseRelations(record.depends)) {
      for (const debian::Relation& wanted : alternatives) {
        const std::vector<const debian::PackageRecord*> matches = index.Matching(wanted);
        if (matches.empty()) continue;
        draft.Link(from, draft.Add(matches.front()->release));
        break;
      }
    }
  }
}

}  // namespace tidegate::trust
