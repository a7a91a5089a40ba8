#include "workflow/pypi/locking.h"

#include <algorithm>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "workflow/pypi/file_access.h"
#include "workflow/pypi/project_check.h"

namespace tidegate::pypi {
namespace {

/// Every wheel that the target could take, so that the file also serves a host with an older glibc,
/// and any other file of the release that was pinned before.
Result<std::vector<PylockFile>> FilesToPin(const Work& work, const IndexedRelease& indexed,
                                           const std::set<Hash>& pinned) {
  // Nothing is written while the report blocks, and then nothing may be fetched.
  Hash sha256 = indexed.pins.back().integrity.hashes().front();
  if (!Blocks(work.report.verdict())) sha256 = TRY(Sha256Of(work.context, indexed));
  const Url index = TRY(work.context.UpstreamFor(indexed.release().package)).url;
  std::vector<PylockFile> files = {
      {indexed.file->filename, indexed.file->url.ForLockfile(index), std::move(sha256)}};
  for (const IndexFile* file : work.catalog.files().Installable(*indexed.listed)) {
    // A file that was added since must be judged by its own date before it is pinned.
    const bool is_as_old =
        file->uploaded.value_or(0) < indexed.file->uploaded.value_or(0) + kSecondsPerHour;
    const bool is_alternative =
        IsWheel(*indexed.file) && IsWheel(*file) && !file->yanked && is_as_old;
    if (file == indexed.file || !is_alternative || !file->sha256) continue;
    files.push_back({file->filename, file->url.ForLockfile(index), file->sha256->hashes().front()});
  }
  for (const IndexFile& file : indexed.listed->files()) {
    if (file.sha256 && pinned.contains(file.sha256->hashes().front()))
      files.push_back({file.filename, file.url.ForLockfile(index), file.sha256->hashes().front()});
  }
  return files;
}

std::set<PackageId> NeededFor(const Work& work, const PackageSet& set, Roots roots,
                              const RequirementSet& part) {
  roots.requirements = part.requirements;
  std::set<PackageId> needed;
  for (const Demand& demand : FollowRequirements(set, roots, work.target))
    needed.insert(demand.requirement.package);
  return needed;
}

Pylock PylockOf(const Work& work, const PythonProject& project, const PackageSet& set) {
  Pylock lock{.target = work.target};
  std::set<Hash> pinned;
  for (const LockedPackage& locked : project.locked.value_or(std::vector<LockedPackage>()))
    pinned.insert(locked.hashes.begin(), locked.hashes.end());
  std::map<PackageId, PylockPackage> packages;
  for (const auto& [id, package] : set) {
    const Release& release = package.indexed.release();
    if (Result<std::vector<PylockFile>> files = FilesToPin(work, package.indexed, pinned)) {
      packages.emplace(id, PylockPackage{release, *std::move(files)});
    } else {
      work.report.Add(release, {work.context.gate.Explain(files.error())});
    }
  }

  const auto lacks_token = [](const auto& entry) {
    return Contains(entry.second.files.front().url, "/.../");
  };
  if (std::ranges::any_of(packages, lacks_token)) {
    work.report.Note(
        "The index's URL may have a token in its path, so pylock.toml has \"...\" in its place. "
        "tidegate builds from that file as it is; pip and uv need the token put back.");
  }

  const Roots roots = RootsOf(project);
  std::set<PackageId> always;
  for (const RequirementSet& part : project.needs) {
    std::set<PackageId> needed = NeededFor(work, set, roots, part);
    if (part.kind == RequirementSet::Kind::kBase) {
      always.merge(needed);
      continue;
    }
    const bool is_extra = part.kind == RequirementSet::Kind::kExtra;
    (is_extra ? lock.extras : lock.groups).push_back(part.name);
    if (part.is_default) lock.default_groups.push_back(part.name);
    for (auto& [id, package] : packages) {
      if (needed.contains(id)) (is_extra ? package.extras : package.groups).push_back(part.name);
    }
  }
  for (auto& [id, package] : packages) {
    if (always.contains(id)) package = {package.release, package.files};
    lock.packages.push_back(std::move(package));
  }
  return lock;
}

}  // namespace

Pylock ResolvePylock(Work& work, const PythonProject& project, const Renewal& renewal) {
  Report ignored;
  Pins pins = ValidPins(work.context.gate,
                        renewal.all ? std::vector<LockedPackage>()
                                    : project.locked.value_or(std::vector<LockedPackage>()),
                        ignored);
  std::set<PackageId> renewed;
  for (const std::string& name : renewal.names) {
    if (const auto package = PackageId::Parse(kEcosystem, name)) renewed.insert(*package);
  }
  std::erase_if(pins, [&](const auto& pin) { return renewed.contains(pin.first); });
  work.catalog.Refresh(std::move(renewed), renewal.all);
  return PylockOf(work, project, ResolveSet(work, RootsOf(project), project.constraints, pins));
}

std::string RequirementToSave(Requirement requirement, const Pylock& pylock) {
  for (const PylockPackage& pin : pylock.packages) {
    if (pin.release.package != requirement.package || !requirement.specifier.ToString().empty())
      continue;
    requirement.specifier =
        *SpecifierSet::Parse(">=" + Version::Parse(pin.release.version)->Public().ToString());
  }
  return requirement.ToString();
}

}  // namespace tidegate::pypi
